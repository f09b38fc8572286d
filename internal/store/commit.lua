-- Writes a batch of one shard, all or nothing.
--
-- KEYS: the shard's snapshot; the hash of records, if there are guards; then
--       each key to write.
-- ARGV: n; the ids of n records; the stamp that each had when it was read ('' for
--       none); then for each key to write its type and its number of commands, and
--       for each command its name, its number of arguments and the arguments
--       that follow the key. ADD is HINCRBY for many: fields, then amounts.
-- Returns 1, or 0 if a record has changed. A new value has a new stamp, so a
-- second run of the same batch returns 0.
local ARGV, KEYS, call = ARGV, KEYS, redis.call
local n = tonumber(ARGV[1])
local stamp_size = 9
local chunk = 1000 -- unpack() takes only so many values

local watched = n > 0 and call('EXISTS', KEYS[1]) == 1
for done = 0, n - 1, chunk do
  local records = call('HMGET', KEYS[2], unpack(ARGV, done + 2, math.min(done + chunk, n) + 1))
  for i = 1, #records do
    local record = records[i] or ''
    if record:sub(1, stamp_size) ~= ARGV[1 + n + done + i] then
      return 0
    end
    if watched then -- true of the snapshot's moment even if this batch is not written
      call('HSETNX', KEYS[1], KEYS[2] .. ARGV[1 + done + i], record)
    end
  end
end

local function walk(on_key, on_command)
  local at = 2 * n + 2
  for k = n > 0 and 3 or 2, #KEYS do
    local commands = tonumber(ARGV[at + 1])
    on_key(KEYS[k], ARGV[at])
    at = at + 2
    for _ = 1, commands do
      local count = tonumber(ARGV[at + 1])
      on_command(ARGV[at], KEYS[k], at + 2, count)
      at = at + 2 + count
    end
  end
end

-- Redis cannot roll back, so whatever could fail is tried before any write.
walk(function(key, want)
  local got = call('TYPE', key).ok
  if got ~= want and got ~= 'none' then
    error({ err = 'WRONGTYPE ' .. key .. ' is a ' .. got .. ', not a ' .. want })
  end
end, function(command, key, first, count)
  if command == 'ADD' then
    for i, total in ipairs(call('HMGET', key, unpack(ARGV, first, first + count / 2 - 1))) do
      if total and total ~= '0' and not (total:find('^-?[1-9]%d*$') and math.abs(total + ARGV[first + count / 2 + i - 1]) < 9e18) then
        error({ err = 'ERR a total in ' .. key .. ' is not a whole number, or would overflow' })
      end
    end
  end
end)

walk(function() end, function(command, key, first, count)
  if command == 'ADD' then
    for i = first, first + count / 2 - 1 do
      call('HINCRBY', key, ARGV[i], ARGV[i + count / 2])
    end
  else
    call(command, key, unpack(ARGV, first, first + count - 1))
  end
end)
return 1
