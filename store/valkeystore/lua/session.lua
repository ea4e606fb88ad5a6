-- Put before every script. The names hold for those that work on a session.
local head, records, chunks, references, scratch, totals, days, names, unsettled, oldest = unpack(KEYS, 1, 10)
local session = ARGV[1]
local call = redis.call
local DIGEST, STAMP = 22, 16

-- WAIT covers a connection's last write and all before it, so a script that has
-- nothing else to write does this.
local function fence(key)
  call('SET', key, '')
  call('DEL', key)
end

-- Lua would write a large number with an exponent, and zero with a sign.
local function whole(number)
  return string.format('%d', number)
end

local function add(key, field, amount)
  if amount ~= 0 then
    call('HINCRBY', key, field, whole(amount))
  end
end

local function isCount(value)
  return not value or value == '0' or (#value < 19 and value:match('^%-?[1-9]%d*$') ~= nil)
end

local function countRemoved(chunkCount, size, referenceCount)
  add(totals, 'chunks', -chunkCount)
  add(totals, 'stored', -size)
  add(totals, 'collected', size)
  add(totals, 'references', -referenceCount)
end

-- Returns the number and size of the chunks that the session had.
local function removeSession()
  local count, size = call('HLEN', chunks), tonumber(call('HGET', head, 'stored')) or 0
  countRemoved(count, size, call('HLEN', references))
  add(totals, 'sessions', -call('HDEL', names, session))
  call('UNLINK', head, records, chunks, references)
  call('ZREM', unsettled, session)
  call('ZREM', oldest, session)
  return count, size
end

