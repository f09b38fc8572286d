-- Writes a batch of one shard, all or nothing.
--
-- KEYS: n records, the other keys to write, and last the shard's snapshot.
-- ARGV: n; the stamp that each record had when it was read ('' for none); each
--       record's new value; then for each other key its type and its number of
--       commands, and for each command its name, its number of arguments and
--       the arguments that follow the key.
-- Returns 1, or 0 if a record has changed. A new value has a new stamp, so a
-- second run of the same batch returns 0.
local n = tonumber(ARGV[1])
local stamp_size = 9
local chunk = 1000 -- unpack() takes only so many values
local snapshot = KEYS[#KEYS]
local watched = n > 0 and redis.call('EXISTS', snapshot) == 1

for first = 1, n, chunk do
  local records = redis.call('MGET', unpack(KEYS, first, math.min(first + chunk - 1, n)))
  for i = 1, #records do
    if string.sub(records[i] or '', 1, stamp_size) ~= ARGV[first + i] then
      return 0
    end
    if watched then -- true of the snapshot's moment even if this batch is not written
      redis.call('HSETNX', snapshot, KEYS[first + i - 1], records[i] or '')
    end
  end
end

local function walk(on_key, on_command)
  local at = 2 * n + 2
  for k = n + 1, #KEYS - 1 do
    local commands = tonumber(ARGV[at + 1])
    on_key(KEYS[k], ARGV[at])
    at = at + 2
    for _ = 1, commands do
      local last = at + 1 + tonumber(ARGV[at + 1])
      on_command(ARGV[at], KEYS[k], at + 2, last)
      at = last + 1
    end
  end
end

-- Redis cannot roll back, so whatever could fail is tried before any write.
walk(function(key, want)
  local got = redis.call('TYPE', key).ok
  if got ~= want and got ~= 'none' then
    error({ err = 'WRONGTYPE ' .. key .. ' is a ' .. got .. ', not a ' .. want })
  end
end, function(command, key, first)
  if command == 'HINCRBY' then
    local total = redis.call('HGET', key, ARGV[first]) or '0'
    local whole = total == '0' or string.find(total, '^-?[1-9]%d*$')
    if not whole or math.abs(total + ARGV[first + 1]) > 9e18 then
      error({ err = 'ERR a total in ' .. key .. ' is not a whole number, or would overflow' })
    end
  end
end)

for first = 1, n, chunk do
  local keys_and_values = {}
  for i = first, math.min(first + chunk - 1, n) do
    keys_and_values[#keys_and_values + 1] = KEYS[i]
    keys_and_values[#keys_and_values + 1] = ARGV[1 + n + i]
  end
  redis.call('MSET', unpack(keys_and_values))
end

walk(function() end, function(command, key, first, last)
  redis.call(command, key, unpack(ARGV, first, last))
end)
return 1
