-- Returns the session's name, three hashes each after its length, and the addresses.
local reply = { call('HGET', names, session) or '' }
local function append(values)
  for _, value in ipairs(values) do
    table.insert(reply, value)
  end
end
for _, key in ipairs({ head, records, references }) do
  local values = call('HGETALL', key)
  table.insert(reply, whole(#values))
  append(values)
end
append(call('HKEYS', chunks))
return reply
