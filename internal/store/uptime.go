package store

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
)

// Uptime is a span in which the deployment has been taking commands, by Redis's clock.
type Uptime struct{ Since, Now event.Time }

// uptimeScript keeps the start time in KEYS[1] for another ARGV[2] ms, or starts
// anew if ARGV[1] is 1 or the key has expired. It returns that time and the present.
// Like a new command, it fails when Redis is full.
var uptimeScript = redis.NewScript(string(NeedsRoom) + `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local since = ARGV[1] ~= '1' and tonumber(redis.call('GET', KEYS[1])) or now
redis.call('SET', KEYS[1], since, 'PX', ARGV[2])
return {since, now}`)

// ExtendUptime records that commands are being taken now. The span starts anew if
// restart is set, or if nobody has extended it within the term.
func (c *Conn) ExtendUptime(ctx context.Context, restart bool, term time.Duration) (Uptime, error) {
	times, err := uptimeScript.Run(ctx, c, []string{c.uptimeKey()}, restart, term.Milliseconds()).Int64Slice()
	if err != nil {
		return Uptime{}, err
	}
	return Uptime{Since: event.Time(times[0]), Now: event.Time(times[1])}, nil
}
