-- Sets an id's pointer unless another commit has it.
if (call('GET', KEYS[1]) or ARGV[1]) ~= ARGV[1] then
  return { 'taken' }
end
call('SET', KEYS[1], ARGV[1])
return { 'done' }
