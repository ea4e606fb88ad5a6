-- Gives a new store its format, and returns the one that the store has.
call('SET', KEYS[1], ARGV[1], 'NX')
return { call('GET', KEYS[1]) }
