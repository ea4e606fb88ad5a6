-- Removes a session, and returns the id and stamp of each reference that it had.
local reply = call('HGETALL', references)
for i = 2, #reply, 2 do
  reply[i] = (reply[i]:match('^%-?%d+ (%x+)') or ''):sub(1, STAMP)
end
removeSession()
fence(scratch)
return reply
