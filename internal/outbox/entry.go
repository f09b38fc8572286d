package outbox

import (
	"context"
	"fmt"
	"strconv"
	"strings"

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

func messageOf(entry redis.XMessage) (message event.Message, err error) {
	stored, _ := entry.Values[messageField].(string)
	if err := store.Decode([]byte(stored), &message); err != nil {
		return message, fmt.Errorf("outbox entry %s is damaged: %w", entry.ID, err)
	}
	return message, nil
}

// entryID is the id that Redis gave an entry. Ids grow within a shard.
type entryID struct {
	time event.Time
	seq  int64
}

func idOf(entry redis.XMessage) entryID {
	first, second, _ := strings.Cut(entry.ID, "-")
	ms, _ := strconv.ParseInt(first, 10, 64) // Redis wrote both numbers
	seq, _ := strconv.ParseInt(second, 10, 64)
	return entryID{event.Time(ms), seq}
}

func (id entryID) after(other entryID) bool {
	return id.time > other.time || id.time == other.time && id.seq > other.seq
}

func (id entryID) successor() string { return fmt.Sprintf("%d-%d", id.time, id.seq+1) }

type streamEnd func(ctx context.Context, pipe redis.Pipeliner, key string) *redis.XMessageSliceCmd

func oldestEntry(ctx context.Context, pipe redis.Pipeliner, key string) *redis.XMessageSliceCmd {
	return pipe.XRangeN(ctx, key, "-", "+", 1)
}

func newestEntry(ctx context.Context, pipe redis.Pipeliner, key string) *redis.XMessageSliceCmd {
	return pipe.XRevRangeN(ctx, key, "+", "-", 1)
}

// ends returns the id at one end of each shard's outbox, unless it is empty.
func (o *Orders) ends(ctx context.Context, shards []store.Shard, end streamEnd) (map[store.Shard]entryID, error) {
	pipe := o.db.Pipeline()
	replies := make([]*redis.XMessageSliceCmd, len(shards))
	for i, shard := range shards {
		replies[i] = end(ctx, pipe, shard.Outbox())
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, err
	}
	ids := map[store.Shard]entryID{}
	for i, reply := range replies {
		for _, entry := range reply.Val() {
			ids[shards[i]] = idOf(entry)
		}
	}
	return ids, nil
}
