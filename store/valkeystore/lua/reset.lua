-- Empties a log without trusting its extent.
local log, revision, due = unpack(ARGV, 2, 4)
fence(scratch)
if call('EXISTS', head) == 0 then
  return {}
end
for _, field in ipairs(call('HKEYS', records)) do
  if field:sub(1, DIGEST) == log then
    call('HDEL', records, field)
  end
end
for _, field in ipairs({ 'spent', 'stored' }) do
  if not isCount(call('HGET', head, field)) then
    call('HDEL', head, field)
  end
end
call('HSET', head, 'revision', revision)
call('HDEL', head, '@' .. log, '=' .. log)
call('ZADD', unsettled, 'NX', due, session)
return {}
