package inbox

import (
	"context"
	"strconv"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
	"orderflow/internal/store"
)

// The fields of a shard's stats.
const (
	statHandled     = "handled"
	statDuplicates  = "duplicates"
	statOtherEnv    = "other-env"
	statWaiting     = "waiting"
	statEarly       = "early"
	statLatency     = "latency-ms"
	statLastSuccess = "last-success"
)

// waitingStat counts early events apart, because they must not count towards
// the limit: it would shut out the events that they wait for.
func waitingStat(reason Reason) string {
	if reason == Early {
		return statEarly
	}
	return statWaiting
}

// Stats counts a service's events.
type Stats struct {
	Handled    int64 `json:"handled"`
	Duplicates int64 `json:"duplicates"`
	OtherEnv   int64 `json:"otherEnv"`
	// LatencyMs sums, over the handled events, the time from sending to effect.
	LatencyMs int64 `json:"latencyMsSum"`
	// Waiting events are held by a call, a failure or an unknown version, or
	// are behind such a one. Early events lack an earlier one.
	Waiting     int64 `json:"waitingEvents"`
	Early       int64 `json:"earlyEvents"`
	DeadLetters int64 `json:"deadLetters"`

	lastSuccess event.Time
}

// Stats reads the service's counts.
func (s *Store) Stats(ctx context.Context) (Stats, error) {
	type reply struct {
		fields *redis.MapStringStringCmd
		dead   *redis.IntCmd
	}
	replies, err := eachShard(ctx, s, func(pipe redis.Pipeliner, keys store.InboxKeys) reply {
		return reply{pipe.HGetAll(ctx, keys.Stats()), pipe.HLen(ctx, keys.Dead())}
	})
	var stats Stats
	for _, r := range replies {
		number := func(field string) int64 {
			n, _ := strconv.ParseInt(r.fields.Val()[field], 10, 64) // a missing field is 0
			return n
		}
		stats.Handled += number(statHandled)
		stats.LatencyMs += number(statLatency)
		stats.Duplicates += number(statDuplicates)
		stats.OtherEnv += number(statOtherEnv)
		stats.Waiting += number(statWaiting)
		stats.Early += number(statEarly)
		stats.DeadLetters += r.dead.Val()
		stats.lastSuccess = max(stats.lastSuccess, event.Time(number(statLastSuccess)))
	}
	return stats, err
}
