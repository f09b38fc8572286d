// Package outbox accepts commands and gets their events to the broker. An
// order, its history and the outbox entry are one write, so what was accepted
// is published whatever crashes.
package outbox

import (
	"context"
	"errors"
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
	// upkeep is the same table, for the work that must go on when Redis is full.
	upkeep *store.Table[order.Order]
	limit  int64
	// backlog is the outbox's size when last measured, plus what this process
	// has added since.
	backlog atomic.Int64

	availability availability
}

// NewOrders returns a store that refuses new events once limit of them wait.
func NewOrders(db *store.DB, limit int64) *Orders {
	return &Orders{
		db: db, limit: limit,
		table:  store.NewTable[order.Order](db, store.Shard.Orders, store.NeedsRoom),
		upkeep: store.NewTable[order.Order](db, store.Shard.Orders, store.EvenWhenFull),
	}
}

// Result is what became of a command.
type Result struct {
	// Event is the new event or, for a duplicate, the first one.
	Event     event.Event
	Duplicate bool
	Status    order.Status
	// Err is order.ErrNotFound, an *order.ConflictError, an *event.FieldError, ErrFull,
	// or a failure of Redis. Only after the last may the command have been stored.
	Err error
}

// Origin says where commands come from.
type Origin struct {
	TraceParent string
	// Backfill marks steps that were taken before Orderflow came.
	Backfill bool
	// Arrived is when the commands reached this process.
	Arrived time.Time
}

// Submit carries out checked commands, each order's in the order given.
func (o *Orders) Submit(commands []order.Command, from Origin) []Result {
	began := time.Now()
	ids := make([]string, len(commands))
	for i := range commands {
		ids[i] = commands[i].OrderID()
	}
	full := o.full()
	results := make([]Result, len(commands))
	errs := o.update(o.table, ids, func(i int, ord *order.Order, tx *store.Tx) bool {
		r := &results[i]
		r.Event, r.Duplicate, r.Err = ord.Earlier(&commands[i])
		switch {
		case r.Duplicate || r.Err != nil:
		case full:
			r.Err = ErrFull
		default:
			r.Event, r.Err = o.accept(ord, &commands[i], from, tx)
		}
		r.Status = ord.State.Status
		return !r.Duplicate && r.Err == nil
	})
	refused := full
	for i, err := range errs {
		if r := &results[i]; err != nil {
			*r = Result{Err: err}
			refused = refused || !errors.Is(err, store.ErrDamaged) // that concerns one order alone
		} else if !r.Duplicate && r.Err == nil {
			o.backlog.Add(1)
		}
	}
	if refused {
		o.availability.noteRefusal()
	}
	o.traceCreated(results, began)
	return results
}

func (o *Orders) full() bool { return o.backlog.Load() >= o.limit }

// update is Table.Update, and tells each order which one it is.
func (o *Orders) update(table *store.Table[order.Order], ids []string, change store.Change[order.Order]) []error {
	return table.Update(ids, func(i int, ord *order.Order, tx *store.Tx) bool {
		ord.Env, ord.ID = o.db.Env, ids[i]
		return change(i, ord, tx)
	})
}

func (o *Orders) accept(ord *order.Order, c *order.Command, from Origin, tx *store.Tx) (event.Event, error) {
	if !from.Arrived.IsZero() {
		c.Arrived = tx.Now.Add(from.Arrived.Sub(tx.Began)) // by Redis's clock, as payBy is judged
	}
	e, err := ord.Next(c)
	if err != nil {
		return e, err
	}
	e.Time, e.TraceParent, e.Backfill = tx.Now, from.TraceParent, from.Backfill
	if err := o.publish(tx, &e); err != nil {
		return e, err
	}
	before := outlineOf(ord)
	ord.Record(e)
	if len(ord.Held) > 0 {
		o.conclude(tx, ord.Release(tx.Now))
	}
	reindex(tx, ord, before)
	return e, nil
}

// publish puts a new event into the outbox.
func (o *Orders) publish(tx *store.Tx, e *event.Event) error {
	if err := enqueue(tx, *e, o.db.Env); err != nil {
		return err
	}
	tx.Digest(tx.Shard.Accepted(), e)
	return nil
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
