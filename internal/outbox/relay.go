package outbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
	"orderflow/internal/naming"
	"orderflow/internal/pace"
	"orderflow/internal/store"
	"orderflow/internal/telemetry"
)

const (
	leaseTerm = 4 * time.Second
	// turn is how long a relay works or waits before it asks for the lease again.
	turn      = time.Second
	batchSize = 1024
)

// Sender stores messages on a queue, in order. After an error, any first part
// of them may have been stored.
type Sender interface {
	Send(ctx context.Context, queue naming.Queue, messages []event.Message) error
}

// Relay moves entries from the outbox to the broker.
//
// A batch always starts at the head of its shard's outbox, and is removed only
// once it is stored. So the first copies of an order's events are in sequence
// even if two relays work on one shard, and the lease only saves duplicates.
type Relay struct {
	DB       *store.DB
	Sender   Sender
	Instance string
	Health   *telemetry.Health

	rhythm rhythm
}

// Run relays every shard whose lease it can get, until ctx ends.
func (r *Relay) Run(ctx context.Context) {
	var shards sync.WaitGroup
	for _, shard := range r.DB.Shards {
		shards.Go(func() { r.runShard(ctx, shard) })
	}
	shards.Wait()
}

func (r *Relay) runShard(ctx context.Context, shard store.Shard) {
	name := fmt.Sprintf("relay/%d", shard.Index)
	for ctx.Err() == nil {
		_ = pace.Retry(ctx, func() error {
			err := r.takeTurn(ctx, shard)
			r.Health.Report(name, err)
			return err
		})
	}
	_ = r.DB.Release(context.WithoutCancel(ctx), shard.Relay(), r.Instance) // or else it lapses
}

func (r *Relay) takeTurn(ctx context.Context, shard store.Shard) error {
	end := time.Now().Add(turn)
	held, err := r.DB.Lease(ctx, shard.Relay(), r.Instance, leaseTerm)
	if err != nil {
		return fmt.Errorf("reach Redis: %w", err)
	}
	if !held {
		pace.Sleep(ctx, turn/2)
		return nil
	}
	for err == nil && ctx.Err() == nil && time.Now().Before(end) {
		err = r.relayBatch(ctx, shard)
	}
	return err
}

// relayBatch waits up to a turn for entries, and publishes them.
func (r *Relay) relayBatch(ctx context.Context, shard store.Shard) error {
	// An entry that a failover could still undo must not reach the services.
	read, err := store.ReadConfirmed(ctx, r.DB, shard, func(pipe redis.Pipeliner) *redis.XStreamSliceCmd {
		return pipe.XRead(ctx, &redis.XReadArgs{Streams: []string{shard.Outbox(), "0"}, Count: batchSize, Block: turn})
	})
	if errors.Is(err, redis.Nil) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("reach Redis: %w", err)
	}
	entries := read.Val()[0].Messages
	messages := make([]event.Message, len(entries))
	for i, entry := range entries {
		if messages[i], err = messageOf(entry); err != nil {
			return err
		}
	}
	queue, began := r.DB.Layout().Queue(shard), time.Now()
	err = r.Sender.Send(ctx, queue, messages)
	r.observeSend(ctx, queue.Topic, messages, began, err)
	if err != nil {
		return err
	}
	took := time.Since(began)
	defer r.rhythm.rest(ctx, len(messages), took)
	// Stopping between the send and this write would only make duplicates, but needlessly.
	return r.DB.Write(context.WithoutCancel(ctx), shard, func(tx *store.Tx) {
		activity := shard.Activity()
		for i, entry := range entries {
			tx.IndexLatest(activity, messages[i].Key, store.EntryIDOf(entry).Time)
		}
		tx.TrimThrough(shard.Outbox(), store.EntryIDOf(entries[len(entries)-1]))
	})
}
