package store

import (
	"context"
	"iter"
	"sync"

	"github.com/redis/go-redis/v9"
)

// roundSize is the number of updates past which a round takes no more callers.
const roundSize = 4096

// Table holds one record of type R for each order.
type Table[R any] struct {
	db   *DB
	key  func(Shard) string
	room Room

	mu      sync.Mutex
	queue   []*request[R]
	serving bool
}

// Change updates the record of the i-th order of an Update, lists the writes
// that go with it, and reports whether it changed the record.
//
// It runs again on a fresh record whenever another writer got in first, so it
// must have no other effect that is unsafe to repeat. On a cluster it may run
// for orders of different shards at once.
type Change[R any] func(i int, record *R, tx *Tx) (changed bool)

type request[R any] struct {
	ids    []string
	change Change[R]
	errs   []error
	done   chan struct{}
}

// NewTable returns the table whose records are the fields of the given hashes.
func NewTable[R any](db *DB, key func(Shard) string, room Room) *Table[R] {
	return &Table[R]{db: db, key: key, room: room}
}

// Update changes the records of the orders, in the order given, and returns an
// error for each. After an error the change may or may not have been stored.
//
// Callers that arrive together share one read, one write and one fsync. So no
// caller can cancel an update, but each ends within a few seconds.
func (t *Table[R]) Update(ids []string, change Change[R]) []error {
	if len(ids) == 0 {
		return nil
	}
	r := &request[R]{ids: ids, change: change, errs: make([]error, len(ids)), done: make(chan struct{})}
	t.mu.Lock()
	t.queue = append(t.queue, r)
	if !t.serving {
		t.serving = true
		go t.serve()
	}
	t.mu.Unlock()
	<-r.done
	return r.errs
}

// serve runs rounds until no caller waits.
func (t *Table[R]) serve() {
	for requests := t.take(); len(requests) > 0; requests = t.take() {
		if err := t.round(requests); err != nil {
			t.refuseQueue(err)
		}
		for _, r := range requests {
			close(r.done)
		}
	}
}

func (t *Table[R]) take() []*request[R] {
	t.mu.Lock()
	defer t.mu.Unlock()
	count := 0
	for size := 0; count < len(t.queue) && size < roundSize; count++ {
		size += len(t.queue[count].ids)
	}
	taken := t.queue[:count]
	t.queue = append([]*request[R](nil), t.queue[count:]...)
	t.serving = count > 0
	return taken
}

// refuseQueue spares the waiting callers a timeout each when Redis is gone.
func (t *Table[R]) refuseQueue(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.queue {
		for i := range r.errs {
			r.errs[i] = err
		}
		close(r.done)
	}
	t.queue = nil
}

// Get reads the records of the orders. One that is not stored is a zero value.
func (t *Table[R]) Get(ctx context.Context, ids ...string) ([]R, error) {
	return t.get(ctx, ids, false)
}

// GetFrozen is Get as of the running Snapshot.
func (t *Table[R]) GetFrozen(ctx context.Context, ids ...string) ([]R, error) {
	return t.get(ctx, ids, true)
}

func (t *Table[R]) get(ctx context.Context, ids []string, frozen bool) ([]R, error) {
	reads := make([]struct {
		ids         []string
		places      []int
		now, before *redis.SliceCmd
	}, len(t.db.Shards))
	for i, id := range ids {
		shard := t.db.ShardOf(id)
		r := &reads[shard.Index]
		r.ids, r.places = append(r.ids, id), append(r.places, i)
	}
	pipe := t.db.Pipeline()
	for i, shard := range t.db.Shards {
		if r := &reads[i]; len(r.ids) > 0 {
			// In this order: a record that changes in between is then in the snapshot.
			if r.now = pipe.HMGet(ctx, t.key(shard), r.ids...); frozen {
				fields := make([]string, len(r.ids))
				for k, id := range r.ids {
					fields[k] = t.key(shard) + id
				}
				r.before = pipe.HMGet(ctx, shard.snapshot(), fields...)
			}
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	records := make([]R, len(ids))
	for _, r := range reads {
		for i, id := range r.ids {
			value := r.now.Val()[i]
			if frozen && r.before.Val()[i] != nil {
				value = r.before.Val()[i]
			}
			stored, _ := value.(string)
			if err := decodeRecord(id, stored, &records[r.places[i]]); err != nil {
				return nil, err
			}
		}
	}
	return records, nil
}

// IDs lists the orders that have records in a shard, in pages.
func (t *Table[R]) IDs(ctx context.Context, shard Shard) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			pairs, next, err := t.db.HScan(ctx, t.key(shard), cursor, "", pageSize).Result()
			ids := make([]string, len(pairs)/2)
			for i := range ids {
				ids[i] = pairs[2*i]
			}
			if cursor = next; !yield(ids, err) || err != nil {
				return
			}
		}
	}
}
