-- Returns sessions that are due, and puts them off so that no other collection takes
-- them. If this one dies, they fall due again.
local unsettled, oldest = KEYS[1], KEYS[2]
local now, expired, later, limit = unpack(ARGV)
local taken = call('ZRANGE', unsettled, '-inf', now, 'BYSCORE', 'LIMIT', 0, limit)
local function putOff(due)
  call('ZADD', unsettled, later, due)
  call('ZREM', oldest, due)
end
for _, due in ipairs(taken) do
  putOff(due)
end
for _, due in ipairs(call('ZRANGE', oldest, '-inf', expired, 'BYSCORE', 'LIMIT', 0, whole(limit - #taken))) do
  putOff(due)
  table.insert(taken, due)
end
return taken
