-- Writes transactions, each to one shard and each all or nothing.
--
-- Each has, in KEYS: the shard's snapshot; the hash of records, if there are
-- guards; then each key to write. And in ARGV: its number of KEYS; its number of
-- ARGV from here on; n; the ids of n records; the stamp that each had when it was
-- read ('' for none); then for each key to write its type and its number of
-- commands, and for each command its name, its number of arguments and the
-- arguments that follow the key. Two commands are our own:
--   ADD is HINCRBY for many: fields, then amounts.
--   APPEND is XADD for many: the field, then its value in each entry.
--
-- Returns for each 1, or 0 if a record has changed, or the text of an error. A
-- new value has a new stamp, so a second run of a guarded transaction gives 0.
local ARGV, KEYS, call = ARGV, KEYS, redis.call
local stamp_size = 9
local chunk = 1000 -- unpack() takes only so many values

local function unchanged(snapshot, hash, first, n)
  local watched = call('EXISTS', snapshot) == 1
  for at = first, first + n - 1, chunk do
    local records = call('HMGET', hash, unpack(ARGV, at, math.min(at + chunk, first + n) - 1))
    for i = 1, #records do
      local record = records[i] or ''
      if record:sub(1, stamp_size) ~= ARGV[at + n + i - 1] then
        return false
      end
      if watched then -- true of the snapshot's moment even if nothing is written
        call('HSETNX', snapshot, hash .. ARGV[at + i - 1], record)
      end
    end
  end
  return true
end

local function walk(first_key, last_key, at, on_command)
  for k = first_key, last_key do
    local key_type, commands = ARGV[at], tonumber(ARGV[at + 1])
    at = at + 2
    for _ = 1, commands do
      local count = tonumber(ARGV[at + 1])
      on_command(ARGV[at], KEYS[k], at + 2, count, key_type)
      at = at + 2 + count
    end
  end
end

-- Redis cannot roll back, so whatever could fail is tried before any write.
local function try(command, key, first, count, key_type)
  local found = call('TYPE', key).ok
  if found ~= key_type and found ~= 'none' then
    error('WRONGTYPE ' .. key .. ' is a ' .. found .. ', not a ' .. key_type, 0)
  end
  if command == 'ADD' then
    for i, total in ipairs(call('HMGET', key, unpack(ARGV, first, first + count / 2 - 1))) do
      if total and total ~= '0' and not (total:find('^-?[1-9]%d*$') and math.abs(total + ARGV[first + count / 2 + i - 1]) < 9e18) then
        error('a total in ' .. key .. ' is not a whole number, or would overflow', 0)
      end
    end
  end
end

local function write(command, key, first, count)
  if command == 'ADD' then
    for i = first, first + count / 2 - 1 do
      call('HINCRBY', key, ARGV[i], ARGV[i + count / 2])
    end
  elseif command == 'APPEND' then
    for i = first + 1, first + count - 1 do
      call('XADD', key, '*', ARGV[first], ARGV[i])
    end
  else
    call(command, key, unpack(ARGV, first, first + count - 1))
  end
end

local function commit(key, last_key, at)
  local n = tonumber(ARGV[at])
  if n > 0 and not unchanged(KEYS[key], KEYS[key + 1], at + 1, n) then
    return 0
  end
  key, at = key + (n > 0 and 2 or 1), at + 1 + 2 * n
  walk(key, last_key, at, try)
  walk(key, last_key, at, write)
  return 1
end

local results, key, at = {}, 1, 1
while at <= #ARGV do
  local keys, args = tonumber(ARGV[at]), tonumber(ARGV[at + 1])
  local _, result = pcall(commit, key, key + keys - 1, at + 2)
  results[#results + 1] = result
  key, at = key + keys, at + 2 + args
end
return results
