package store

import (
	"bytes"
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
)

// batch is one shard's part of a round.
type batch[R any] struct {
	shard   Shard
	key     string
	ids     []string
	places  map[string]int // of each order in ids
	updates []update[R]

	read *redis.SliceCmd
	tx   *Tx // nil if there is nothing to write
}

type update[R any] struct {
	request *request[R]
	index   int // in the request
	place   int // in the batch's ids
}

// round stores the requests' changes and gives each its errors. It returns an
// error itself only if Redis is a single server, and that did not answer at all.
func (t *Table[R]) round(requests []*request[R]) error {
	ctx := context.Background()
	byMaster := map[*redis.Client][]*batch[R]{}
	for _, b := range t.split(requests) {
		if master, err := t.db.master(ctx, b.key); err != nil {
			b.fail(err)
		} else {
			byMaster[master] = append(byMaster[master], b)
		}
	}
	var masters sync.WaitGroup
	for master, batches := range byMaster {
		if master == t.db.UniversalClient {
			return t.settle(ctx, master, batches)
		}
		masters.Go(func() { _ = t.settle(ctx, master, batches) }) // the other masters may be fine
	}
	masters.Wait()
	return nil
}

func (t *Table[R]) settle(ctx context.Context, master *redis.Client, batches []*batch[R]) (err error) {
	// A batch conflicts only when another writer has made progress, and an
	// order has only so many events. So this ends.
	for len(batches) > 0 && err == nil {
		batches, err = t.attempt(ctx, master, batches)
	}
	return err
}

func (t *Table[R]) split(requests []*request[R]) []*batch[R] {
	var batches []*batch[R]
	byShard := make([]*batch[R], len(t.db.Shards))
	for _, r := range requests {
		for i, id := range r.ids {
			shard := t.db.ShardOf(id)
			b := byShard[shard.Index]
			if b == nil {
				b = &batch[R]{shard: shard, key: t.key(shard), places: map[string]int{}}
				byShard[shard.Index], batches = b, append(batches, b)
			}
			place, seen := b.places[id]
			if !seen {
				place = len(b.ids)
				b.places[id], b.ids = place, append(b.ids, id)
			}
			b.updates = append(b.updates, update[R]{r, i, place})
		}
	}
	return batches
}

// attempt reads, changes and commits the batches, and returns those that lost
// to another writer.
func (t *Table[R]) attempt(ctx context.Context, master *redis.Client, batches []*batch[R]) (conflicts []*batch[R], err error) {
	began := time.Now()
	pipe := master.Pipeline()
	clock := pipe.Time(ctx)
	for _, b := range batches {
		b.read, b.tx = pipe.HMGet(ctx, b.key, b.ids...), nil
	}
	t.db.exec(ctx, pipe)

	var txs []*Tx
	for _, b := range batches {
		if err := cmp.Or(clock.Err(), b.read.Err()); err != nil {
			b.fail(err)
			continue
		}
		tx := &Tx{Shard: b.shard, Now: event.TimeOf(clock.Val()), Began: began}
		// With replicas even an answer of "duplicate" rests on what was read, which a failover may undo.
		b.apply(tx, t.db.minReplicas > 0)
		if t.db.barrier(tx); !tx.empty() {
			b.tx, txs = tx, append(txs, tx)
		}
	}
	t.db.commit(ctx, pipe, t.room, txs...)
	unconfirmed := t.db.confirm(ctx, master, pipe)

	for _, b := range batches {
		if b.tx == nil {
			continue
		}
		if stored, err := b.tx.stored(); err != nil || unconfirmed != nil {
			b.fail(cmp.Or(err, unconfirmed))
		} else if !stored {
			conflicts = append(conflicts, b)
		}
	}
	return conflicts, clock.Err()
}

// emptier is a record that is removed once it has nothing to store.
type emptier interface{ Empty() bool }

// apply runs the updates on the records that were read. Each record is decoded
// and encoded once, however many updates it has.
func (b *batch[R]) apply(tx *Tx, guardAll bool) {
	slots := make([]struct {
		record  R
		stamp   string
		changed bool
		err     error
	}, len(b.ids))
	for i, value := range b.read.Val() {
		stored, _ := value.(string)
		slots[i].stamp, slots[i].err = stampOf(stored), decodeRecord(b.ids[i], stored, &slots[i].record)
	}
	for _, u := range b.updates {
		slot := &slots[u.place]
		u.request.errs[u.index] = slot.err
		if slot.err == nil && u.request.change(u.index, &slot.record, tx) {
			slot.changed = true
		}
	}
	tx.records = b.key
	encoded := bytes.NewBuffer(make([]byte, 0, usualRecordSize*len(slots)))
	for i := range slots {
		slot := &slots[i]
		if !slot.changed && !guardAll {
			continue
		}
		var id any = b.ids[i]
		tx.guarded, tx.stamps = append(tx.guarded, id), append(tx.stamps, slot.stamp)
		switch record, mayBeEmpty := any(&slot.record).(emptier); {
		case !slot.changed:
		case mayBeEmpty && record.Empty():
			tx.DeleteField(b.key, b.ids[i])
		default:
			tx.key(b.key, "hash").open("HSET").with(id, encodeRecord(&slot.record, encoded))
		}
	}
}

func (b *batch[R]) fail(err error) {
	for _, u := range b.updates {
		u.request.errs[u.index] = err
	}
}
