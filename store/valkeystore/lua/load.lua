-- Returns the session's total, the log's extent, 'whole' or 'part', and the records.
local log, generation, stamp, replicas = unpack(ARGV, 2, 5)
if replicas ~= '0' then
  fence(scratch)
end

local spent, extent = call('HGET', head, 'spent'), call('HGET', head, '@' .. log)
local reply = { spent or '', extent or '', 'whole' }
local from, last = (extent or ''):match('^%d+ (%d+) (%d+) ')
if not from then
  return reply
end

local after = tonumber(generation)
from, last = tonumber(from), tonumber(last)
if after >= from and after <= last and (call('HGET', records, log .. generation) or ''):sub(1, STAMP) == stamp then
  from, reply[3] = after + 1, 'part'
end
for i = from, last do
  local record = call('HGET', records, log .. whole(i))
  if not record then
    break
  end
  table.insert(reply, record)
end
return reply
