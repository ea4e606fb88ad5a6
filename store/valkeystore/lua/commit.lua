-- Appends a record with its chunks and references. A script cannot be undone, so
-- every reason to refuse comes before the first write.
local name, log, context, after, generation, stamp, restart, record = unpack(ARGV, 2, 9)
local spent, day, logical, now, due, used, pointer, chunkCount, totalCount = unpack(ARGV, 10, 18)
local FIRST_TOTAL, FIRST_POINTER = 19, 11
local FIRST_CHUNK = FIRST_TOTAL + 2 * totalCount
local firstReference = FIRST_CHUNK + 3 * chunkCount

local earlier = call('HGET', records, log .. generation)
if earlier and earlier:sub(1, STAMP) == stamp then
  -- This is a repeat, after a reply that was lost.
  fence(scratch)
  return { 'done' }
end

local extent = call('HGET', head, '@' .. log)
local first, restartAt, version = generation, generation, ''
if extent then
  first, restartAt, version = extent:match('^(%d+) (%d+) (.+)$')
end
if version ~= after then
  return { 'stale' }
end
if not isCount(call('HGET', head, 'spent')) or not isCount(call('HGET', head, 'stored')) then
  return { 'damaged' }
end

for i = FIRST_POINTER, #KEYS do
  if call('EXISTS', KEYS[i]) == 1 then
    return { 'taken' }
  end
end
for i = firstReference, #ARGV, 2 do
  if call('HEXISTS', references, ARGV[i]) == 1 then
    return { 'taken' }
  end
end

-- Only the caller can decode a stored value that is not the one offered.
local differing, writes, newChunks, growth = { 'differ' }, {}, 0, 0
for i = FIRST_CHUNK, firstReference - 1, 3 do
  local held, offered, replaces = call('HGET', chunks, ARGV[i]), ARGV[i + 1], ARGV[i + 2]
  if not held or held == replaces then
    table.insert(writes, i)
    newChunks, growth = newChunks + (held and 0 or 1), growth + #offered - #(held or '')
  elseif held ~= offered then
    table.insert(differing, whole((i - FIRST_CHUNK) / 3))
    table.insert(differing, held)
  end
end
if #differing > 1 then
  return differing
end

-- The shard's totals go first: if one is damaged, the session stays as it was.
if day ~= '' then
  call('HINCRBY', days, day, spent)
end
for i = FIRST_TOTAL, FIRST_CHUNK - 1, 2 do
  call('HINCRBY', days, ARGV[i], ARGV[i + 1])
end
add(totals, 'chunks', newChunks)
add(totals, 'stored', growth)
add(totals, 'logical', tonumber(logical))
add(totals, 'references', (#ARGV - firstReference + 1) / 2)
add(totals, 'sessions', call('HSETNX', names, session, name))
call('ZADD', unsettled, 'NX', due, session)
call('ZADD', oldest, 'LT', used, session)

for _, i in ipairs(writes) do
  call('HSET', chunks, ARGV[i], ARGV[i + 1])
end
for i = firstReference, #ARGV, 2 do
  call('HSET', references, ARGV[i], ARGV[i + 1])
end
for i = FIRST_POINTER, #KEYS do
  call('SET', KEYS[i], pointer)
end
call('HSET', records, log .. generation, record)
extent = table.concat({ first, restart == '1' and generation or restartAt, generation, stamp }, ' ')
call('HSET', head, '@' .. log, extent, '=' .. log, context, 'revision', stamp, 'written', now)
call('HINCRBY', head, 'spent', spent)
add(head, 'stored', growth)
return { 'done' }
