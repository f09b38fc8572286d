package inbox

import (
	"context"
	"iter"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
	"orderflow/internal/service"
	"orderflow/internal/store"
)

// Store is one service's data.
type Store struct {
	Service string

	db      *store.DB
	shards  []store.InboxKeys
	decoder event.Decoder
	table   *store.Table[Record]
}

// NewStore returns the data of the named service.
func NewStore(db *store.DB, name string) *Store {
	s := &Store{Service: name, db: db, decoder: event.Decoder{Env: db.Env}}
	for _, shard := range db.Shards {
		s.shards = append(s.shards, shard.Inbox(name))
	}
	s.table = store.NewTable[Record](db, func(shard store.Shard) string { return s.shards[shard.Index].Records() }, store.EvenWhenFull)
	return s
}

// Records reads the service's records of the orders.
func (s *Store) Records(ctx context.Context, orderIDs ...string) ([]Record, error) {
	return s.table.Get(ctx, orderIDs...)
}

// IDs lists the orders of a shard that the service has heard of, in pages.
func (s *Store) IDs(ctx context.Context, shard store.Shard) iter.Seq2[[]string, error] {
	return s.table.IDs(ctx, shard)
}

// State reads the handler's state for an order.
func (s *Store) State(ctx context.Context, orderID string) ([]byte, error) {
	records, err := s.Records(ctx, orderID)
	if err != nil {
		return nil, err
	}
	return records[0].State, nil
}

// Totals sums each total over the shards.
func (s *Store) Totals(ctx context.Context, totals ...service.Total) ([]int64, error) {
	fields := make([]string, len(totals))
	for i, total := range totals {
		fields[i] = totalField(total)
	}
	replies, err := eachShard(ctx, s, func(pipe redis.Pipeliner, keys store.InboxKeys) *redis.SliceCmd {
		return pipe.HMGet(ctx, keys.Totals(), fields...)
	})
	if err != nil {
		return nil, err
	}
	sums := make([]int64, len(totals))
	for _, reply := range replies {
		for i, value := range reply.Val() {
			if text, stored := value.(string); stored {
				part, err := strconv.ParseInt(text, 10, 64)
				if err != nil {
					return nil, err
				}
				sums[i] += part
			}
		}
	}
	return sums, nil
}

// AllTotals reads every total, for a service that has few.
func (s *Store) AllTotals(ctx context.Context) (map[service.Total]int64, error) {
	replies, err := eachShard(ctx, s, func(pipe redis.Pipeliner, keys store.InboxKeys) *redis.MapStringStringCmd {
		return pipe.HGetAll(ctx, keys.Totals())
	})
	sums := map[service.Total]int64{}
	for _, reply := range replies {
		for field, text := range reply.Val() {
			part, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return nil, err
			}
			sums[totalOf(field)] += part
		}
	}
	return sums, err
}

func totalField(total service.Total) string { return total.Name + ":" + total.Of }

func totalOf(field string) service.Total {
	name, of, _ := strings.Cut(field, ":")
	return service.Total{Name: name, Of: of}
}

// eachShard asks the same of the service's keys in every shard.
func eachShard[R any](ctx context.Context, s *Store, ask func(redis.Pipeliner, store.InboxKeys) R) ([]R, error) {
	return store.EachShard(ctx, s.db, s.db.Shards, func(pipe redis.Pipeliner, shard store.Shard) R { return ask(pipe, s.shards[shard.Index]) })
}
