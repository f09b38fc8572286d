// Package outbox accepts commands and gets their events to the broker. An
// order, its history and the outbox entry are one write, so what was accepted
// is published whatever crashes.
package outbox

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/store"
)

// ErrFull refuses new events while too many wait for the broker.
var ErrFull = errors.New("the outbox is full, because the broker is not taking events")

// Orders is the store of orders.
type Orders struct {
	db    *store.DB
	table *store.Table[order.Order]
	limit int64
	// backlog is the outbox's size when last measured, plus what this process
	// has added since.
	backlog atomic.Int64
}

// NewOrders returns a store that refuses new events once limit of them wait.
func NewOrders(db *store.DB, limit int64) *Orders {
	return &Orders{db: db, table: store.NewTable[order.Order](db, store.Shard.Orders, store.NeedsRoom), limit: limit}
}

// Result is what became of a command.
type Result struct {
	// Event is the new event or, for a duplicate, the first one.
	Event     event.Event
	Duplicate bool
	Status    order.Status
	// Err is order.ErrNotFound, an *order.ConflictError, ErrFull, or a failure
	// of Redis. Only after the last may the command have been stored.
	Err error
}

// Origin says where commands come from.
type Origin struct {
	TraceParent string
	// Backfill marks steps that were taken before Orderflow came.
	Backfill bool
}

// Submit carries out checked commands, each order's in the order given.
func (o *Orders) Submit(commands []order.Command, from Origin) []Result {
	began := time.Now()
	ids := make([]string, len(commands))
	for i, c := range commands {
		ids[i] = c.Data.OrderID
	}
	full := o.backlog.Load() >= o.limit
	results := make([]Result, len(commands))
	errs := o.table.Update(ids, func(i int, ord *order.Order, tx *store.Tx) bool {
		r := &results[i]
		r.Event, r.Duplicate, r.Err = ord.Earlier(commands[i])
		switch {
		case r.Duplicate || r.Err != nil:
		case full:
			r.Err = ErrFull
		default:
			r.Event, r.Err = o.accept(ord, commands[i], from, tx)
		}
		r.Status = ord.State.Status
		return !r.Duplicate && r.Err == nil
	})
	for i, err := range errs {
		if r := &results[i]; err != nil {
			*r = Result{Err: err}
		} else if !r.Duplicate && r.Err == nil {
			o.backlog.Add(1)
		}
	}
	o.traceCreated(results, began)
	return results
}

func (o *Orders) accept(ord *order.Order, c order.Command, from Origin, tx *store.Tx) (event.Event, error) {
	e, err := ord.Next(c)
	if err != nil {
		return e, err
	}
	e.ID, e.Time, e.TraceParent, e.Backfill = event.NewID(), tx.Now, from.TraceParent, from.Backfill
	if err := enqueue(tx, e, o.db.Env); err != nil {
		return e, err
	}
	ord.Record(e)
	tx.Digest(tx.Shard.Accepted(), &e)
	trackDeadline(tx, ord, e)
	return e, nil
}

// Get reads orders. One that does not exist has no history.
func (o *Orders) Get(ctx context.Context, ids ...string) ([]order.Order, error) {
	return o.table.Get(ctx, ids...)
}

// IDs lists the orders of a shard, in pages.
func (o *Orders) IDs(ctx context.Context, shard store.Shard) iter.Seq2[[]string, error] {
	return o.table.IDs(ctx, shard)
}

// Backlog is what waits for the broker.
type Backlog struct {
	Events int64      `json:"events"`
	Oldest event.Time `json:"oldest,omitzero"`
}

// Measure reads the outbox's size, which Submit then holds against the limit.
func (o *Orders) Measure(ctx context.Context) (Backlog, error) {
	lengths, err := store.EachShard(ctx, o.db, o.db.Shards, func(pipe redis.Pipeliner, shard store.Shard) *redis.IntCmd {
		return pipe.XLen(ctx, shard.Outbox())
	})
	if err != nil {
		return Backlog{}, err
	}
	var backlog Backlog
	var waiting []store.Shard
	for i, length := range lengths {
		if backlog.Events += length.Val(); length.Val() > 0 {
			waiting = append(waiting, o.db.Shards[i])
		}
	}
	o.backlog.Store(backlog.Events)
	heads, err := o.ends(ctx, waiting, oldestEntry)
	for _, head := range heads {
		if backlog.Oldest == 0 || head.Time < backlog.Oldest {
			backlog.Oldest = head.Time
		}
	}
	return backlog, err
}
