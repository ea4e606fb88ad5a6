-- Removes an id's pointer if it begins with this owner.
if (call('GET', KEYS[1]) or ''):sub(1, #ARGV[1]) == ARGV[1] then
  call('DEL', KEYS[1])
end
return {}
