package store

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
)

// batch is one shard's part of a round.
type batch[R any] struct {
	shard   Shard
	keys    []string
	places  map[string]int // of each order in keys
	updates []update[R]

	read   *redis.SliceCmd
	commit *redis.Cmd
}

type update[R any] struct {
	request *request[R]
	index   int // in the request
	place   int // in the batch's keys
}

// round stores the requests' changes and gives each its errors. It returns an
// error itself only if Redis did not answer at all.
func (t *Table[R]) round(requests []*request[R]) error {
	for batches := t.split(requests); len(batches) > 0; {
		var err error
		// A batch conflicts only when another writer has made progress, and an
		// order has only so many events. So this ends.
		if batches, err = t.attempt(batches); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table[R]) split(requests []*request[R]) []*batch[R] {
	var batches []*batch[R]
	byShard := make([]*batch[R], len(t.db.Shards))
	for _, r := range requests {
		for i, id := range r.ids {
			shard := t.db.ShardOf(id)
			b := byShard[shard.Index]
			if b == nil {
				b = &batch[R]{shard: shard, places: map[string]int{}}
				byShard[shard.Index], batches = b, append(batches, b)
			}
			place, seen := b.places[id]
			if !seen {
				place = len(b.keys)
				b.places[id], b.keys = place, append(b.keys, t.key(shard, id))
			}
			b.updates = append(b.updates, update[R]{r, i, place})
		}
	}
	return batches
}

// attempt reads, changes and commits the batches, and returns those that lost
// to another writer.
func (t *Table[R]) attempt(batches []*batch[R]) (conflicts []*batch[R], err error) {
	ctx := context.Background()
	began := time.Now()
	pipe := t.db.Pipeline()
	clock := pipe.Time(ctx)
	for _, b := range batches {
		b.read, b.commit = pipe.MGet(ctx, b.keys...), nil
	}
	_, _ = pipe.Exec(ctx) // each command holds its own error
	if err := clock.Err(); err != nil {
		for _, b := range batches {
			b.fail(err)
		}
		return nil, err
	}

	for _, b := range batches {
		if err := b.read.Err(); err != nil {
			b.fail(err)
			continue
		}
		tx := &Tx{Shard: b.shard, Now: event.TimeOf(clock.Val()), Began: began}
		if b.apply(tx); !tx.empty() {
			b.commit = tx.commit(ctx, pipe, t.room)
		}
	}
	_, _ = pipe.Exec(ctx)

	for _, b := range batches {
		if b.commit == nil {
			continue
		}
		if stored, err := b.commit.Bool(); err != nil {
			b.fail(err)
		} else if !stored {
			conflicts = append(conflicts, b)
		}
	}
	return conflicts, nil
}

// apply runs the updates on the records that were read. Each record is decoded
// and encoded once, however many updates it has.
func (b *batch[R]) apply(tx *Tx) {
	slots := make([]struct {
		record  R
		stamp   string
		changed bool
		err     error
	}, len(b.keys))
	for i, value := range b.read.Val() {
		stored, _ := value.(string)
		slots[i].stamp, slots[i].err = stampOf(stored), decodeRecord(b.keys[i], stored, &slots[i].record)
	}
	for _, u := range b.updates {
		slot := &slots[u.place]
		u.request.errs[u.index] = slot.err
		if slot.err == nil && u.request.change(u.index, &slot.record, tx) {
			slot.changed = true
		}
	}
	for i := range slots {
		if slot := &slots[i]; slot.changed {
			tx.recordKeys = append(tx.recordKeys, b.keys[i])
			tx.stamps = append(tx.stamps, slot.stamp)
			tx.values = append(tx.values, encodeRecord(&slot.record))
		}
	}
}

func (b *batch[R]) fail(err error) {
	for _, u := range b.updates {
		u.request.errs[u.index] = err
	}
}
