-- Applies a collection's verdicts unless the session has changed since it was read.
-- Returns the number and size of the chunks removed.
local revision, used, settled = unpack(ARGV, 2, 4)
if (call('HGET', head, 'revision') or '') ~= revision then
  return { 'changed' }
end
if used == '' then
  local count, size = removeSession()
  return { 'done', whole(count), whole(size) }
end

local chunkCount, size, referenceCount = 0, 0, 0
for i = 5, #ARGV, 2 do
  local kind, field = ARGV[i], ARGV[i + 1]
  if kind == 'chunk' then
    size = size + call('HSTRLEN', chunks, field)
    chunkCount = chunkCount + call('HDEL', chunks, field)
  elseif kind == 'reference' then
    referenceCount = referenceCount + call('HDEL', references, field)
  elseif kind == 'record' then
    call('HDEL', records, field)
  elseif #field > DIGEST then
    call('HSET', head, '@' .. field:sub(1, DIGEST), field:sub(DIGEST + 1))
  else
    call('HDEL', head, '@' .. field, '=' .. field)
  end
end
countRemoved(chunkCount, size, referenceCount)
add(head, 'stored', -size)
-- Any other collection that has read this session must read it again.
call('HSET', head, 'revision', redis.sha1hex(revision):sub(1, STAMP))
call('ZADD', oldest, used, session)
if settled == '1' then
  call('ZREM', unsettled, session)
end
return { 'done', whole(chunkCount), whole(size) }
