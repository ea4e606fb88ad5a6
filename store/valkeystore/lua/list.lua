-- Adds a tenant to the list.
call('SADD', KEYS[1], ARGV[1])
fence(KEYS[2])
return {}
