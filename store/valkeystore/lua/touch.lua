-- Moves the time of references forward.
local at, revision = ARGV[2], ARGV[3]
for i = 4, #ARGV do
  local value = call('HGET', references, ARGV[i])
  local used = value and value:match('^%-?%d+')
  if used then
    call('HSET', head, 'revision', revision)
    if tonumber(used) < tonumber(at) then
      call('HSET', references, ARGV[i], at .. value:sub(#used + 1))
    end
  end
end
return {}
