package store

import (
	"context"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
)

// Tally is how many orders an index holds, and which it has held longest.
type Tally struct {
	Orders int64      `json:"orders"`
	Oldest string     `json:"oldestOrder,omitempty"`
	Since  event.Time `json:"since,omitzero"`
}

// Tally sums an index of orders by time over the shards.
func (db *DB) Tally(ctx context.Context, index func(Shard) string) (Tally, error) {
	type reply struct {
		count  *redis.IntCmd
		oldest *redis.ZSliceCmd
	}
	replies, err := EachShard(ctx, db, db.Shards, func(pipe redis.Pipeliner, shard Shard) reply {
		return reply{pipe.ZCard(ctx, index(shard)), pipe.ZRangeWithScores(ctx, index(shard), 0, 0)}
	})
	var tally Tally
	for _, r := range replies {
		tally.Orders += r.count.Val()
		for _, first := range r.oldest.Val() {
			if since := event.Time(first.Score); tally.Oldest == "" || since < tally.Since {
				tally.Since = since
				tally.Oldest, _ = first.Member.(string)
			}
		}
	}
	return tally, err
}
