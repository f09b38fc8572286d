package outbox

import (
	"cmp"
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
	"orderflow/internal/store"
)

// An outbox entry has one field, which holds the message ready to send.
const messageField = "m"

func enqueue(tx *store.Tx, e event.Event, env string) error {
	message, err := event.Encode(e, env)
	if err == nil {
		tx.Append(tx.Shard.Outbox(), messageField, store.Encode(&message))
	}
	return err
}

// Republish puts events from the history into the outbox again. They must all
// belong to the shard.
func (o *Orders) Republish(ctx context.Context, shard store.Shard, events []event.Event) error {
	var errs []error
	err := o.db.Write(ctx, shard, func(tx *store.Tx) {
		for _, e := range events {
			errs = append(errs, enqueue(tx, e, o.db.Env))
		}
	})
	return cmp.Or(err, cmp.Or(errs...))
}

// PublishedUpTo returns a time up to which every entry of the shard has been
// published, and is in its activity index.
func (o *Orders) PublishedUpTo(ctx context.Context, shard store.Shard) (event.Time, error) {
	now, err := o.db.Now(ctx)
	if err != nil {
		return 0, err
	}
	heads, err := o.ends(ctx, []store.Shard{shard}, oldestEntry)
	if head, waiting := heads[shard]; waiting {
		now = min(now, head.Time)
	}
	return now - 1, err
}

func messageOf(entry redis.XMessage) (message event.Message, err error) {
	stored, _ := entry.Values[messageField].(string)
	if err := store.Decode([]byte(stored), &message); err != nil {
		return message, fmt.Errorf("outbox entry %s is damaged: %w", entry.ID, err)
	}
	return message, nil
}

type streamEnd func(ctx context.Context, pipe redis.Pipeliner, key string) *redis.XMessageSliceCmd

func oldestEntry(ctx context.Context, pipe redis.Pipeliner, key string) *redis.XMessageSliceCmd {
	return pipe.XRangeN(ctx, key, "-", "+", 1)
}

func newestEntry(ctx context.Context, pipe redis.Pipeliner, key string) *redis.XMessageSliceCmd {
	return pipe.XRevRangeN(ctx, key, "+", "-", 1)
}

// ends returns the id at one end of each shard's outbox, unless it is empty.
func (o *Orders) ends(ctx context.Context, shards []store.Shard, end streamEnd) (map[store.Shard]store.EntryID, error) {
	replies, err := store.EachShard(ctx, o.db, shards, func(pipe redis.Pipeliner, shard store.Shard) *redis.XMessageSliceCmd {
		return end(ctx, pipe, shard.Outbox())
	})
	if err != nil {
		return nil, err
	}
	ids := map[store.Shard]store.EntryID{}
	for i, reply := range replies {
		for _, entry := range reply.Val() {
			ids[shards[i]] = store.EntryIDOf(entry)
		}
	}
	return ids, nil
}
