package store

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// Absent is the silence after which a replica counts as gone or frozen.
	Absent = 10 * time.Second
	// remembered outlasts both a broker's queue locks and its memory of a
	// silent client.
	remembered = 3 * time.Minute
)

// reportScript dates ARGV[1] in the roster KEYS[1] ARGV[2] ms ago, and forgets
// whoever has been silent for ARGV[3] ms.
var reportScript = redis.NewScript(string(EvenWhenFull) + `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('ZADD', KEYS[1], now - ARGV[2], ARGV[1])
return redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now - ARGV[3])`)

// Roster lists the replicas that a service has had lately.
type Roster struct {
	conn *Conn
	key  string
}

// Roster returns the roster of those who read a topic for a service.
func (c *Conn) Roster(service, topic string) Roster { return Roster{c, c.rosterKey(service, topic)} }

// Report records that a replica is running.
func (r Roster) Report(ctx context.Context, id string) error { return r.date(ctx, id, 0) }

// Leave records that a replica has stopped. It stays listed as absent, since
// it may still hold locks on the broker.
func (r Roster) Leave(ctx context.Context, id string) error { return r.date(ctx, id, Absent) }

func (r Roster) date(ctx context.Context, id string, ago time.Duration) error {
	return reportScript.Run(ctx, r.conn, []string{r.key}, id, ago.Milliseconds(), remembered.Milliseconds()).Err()
}

// Replicas returns those that are running, and those that have fallen silent.
func (r Roster) Replicas(ctx context.Context) (present, absent []string, err error) {
	now, err := r.conn.Now(ctx)
	if err != nil {
		return nil, nil, err
	}
	cutoff := strconv.FormatInt(int64(now.Add(-Absent)), 10)
	pipe := r.conn.Pipeline()
	recent := pipe.ZRangeArgs(ctx, redis.ZRangeArgs{Key: r.key, ByScore: true, Start: "(" + cutoff, Stop: "+inf"})
	old := pipe.ZRangeArgs(ctx, redis.ZRangeArgs{Key: r.key, ByScore: true, Start: "-inf", Stop: cutoff})
	_, err = pipe.Exec(ctx)
	return recent.Val(), old.Val(), err
}
