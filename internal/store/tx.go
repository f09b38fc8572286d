package store

import (
	"context"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
)

// maxArgs keeps a merged command within what Lua can unpack.
const maxArgs = 2000

// Tx collects writes to one shard, which then happen together or not at all.
type Tx struct {
	Shard Shard
	// Now is Redis's time when the records were read.
	Now event.Time
	// Began is a local time no later than Now, from which to measure leases.
	Began time.Time

	// The write goes ahead only if the guarded fields of the hash records still have these stamps.
	records         string
	guarded, stamps []any
	writes          map[string]*keyWrites

	// The reply to the script that commits it, and its place in that.
	reply *redis.Cmd
	place int
}

type keyWrites struct {
	redisType string
	commands  []command
	sums      map[string]int64
}

type command struct {
	name string
	args []any
}

// Add adds to a counter in a hash.
func (tx *Tx) Add(key, field string, delta int64) {
	if delta == 0 {
		return
	}
	w := tx.key(key, "hash")
	if w.sums == nil {
		w.sums = map[string]int64{}
	}
	w.sums[field] += delta
}

// SetField sets a field of a hash.
func (tx *Tx) SetField(key, field, value string) { tx.key(key, "hash").open("HSET").with(field, value) }

// DeleteField removes a field from a hash.
func (tx *Tx) DeleteField(key, field string) { tx.key(key, "hash").open("HDEL").with(field) }

// Index puts a member in a sorted set, or moves it.
func (tx *Tx) Index(key, member string, at event.Time) {
	tx.key(key, "zset").open("ZADD").with(int64(at), member)
}

// IndexLatest is Index, but never moves a member back.
func (tx *Tx) IndexLatest(key, member string, at event.Time) {
	tx.key(key, "zset").open("ZADD", "GT").with(int64(at), member)
}

// IndexEarliest is Index, but never moves a member forward.
func (tx *Tx) IndexEarliest(key, member string, at event.Time) {
	tx.key(key, "zset").open("ZADD", "LT").with(int64(at), member)
}

// Unindex removes a member from a sorted set.
func (tx *Tx) Unindex(key, member string) { tx.key(key, "zset").open("ZREM").with(member) }

// UnindexPrefix removes the members that start with prefix from a sorted set whose scores are equal.
func (tx *Tx) UnindexPrefix(key, prefix string) {
	tx.key(key, "zset").add("ZREMRANGEBYLEX", "["+prefix, "("+prefix+"\xff")
}

// Append adds an entry to a stream, all of whose entries have only this field.
func (tx *Tx) Append(key, field string, value []byte) {
	tx.key(key, "stream").open("APPEND", field).with(value)
}

// TrimThrough removes the entries of a stream up to and including last.
func (tx *Tx) TrimThrough(key string, last EntryID) {
	tx.key(key, "stream").add("XTRIM", "MINID", last.successor())
}

func (tx *Tx) key(key, redisType string) *keyWrites {
	w := tx.writes[key]
	if w == nil {
		if tx.writes == nil {
			tx.writes = map[string]*keyWrites{}
		}
		w = &keyWrites{redisType: redisType}
		tx.writes[key] = w
	}
	return w
}

func (w *keyWrites) add(name string, args ...any) {
	w.commands = append(w.commands, command{name, args})
}

// open returns the key's last command if it can be extended, since a call from
// Lua costs more than the work that it does. A new one starts with the options,
// so one key must always get the same.
func (w *keyWrites) open(name string, options ...string) *command {
	if n := len(w.commands); n == 0 || w.commands[n-1].name != name || len(w.commands[n-1].args) >= maxArgs {
		w.add(name)
		for _, option := range options {
			w.commands[n].with(option)
		}
	}
	return &w.commands[len(w.commands)-1]
}

func (c *command) with(args ...any) { c.args = append(c.args, args...) }

func (tx *Tx) empty() bool { return len(tx.writes) == 0 }

func (w *keyWrites) addSums() {
	var fields, amounts []any
	for field, sum := range w.sums {
		if sum != 0 {
			fields, amounts = append(fields, field), append(amounts, sum)
		}
	}
	for len(fields) > 0 {
		n := min(len(fields), maxArgs)
		w.add("ADD", slices.Concat(fields[:n], amounts[:n])...)
		fields, amounts = fields[n:], amounts[n:]
	}
}

// Write commits writes that depend on no record. They must be safe to repeat.
func (db *DB) Write(ctx context.Context, shard Shard, write func(*Tx)) error {
	tx := &Tx{Shard: shard}
	write(tx)
	if tx.empty() {
		return nil
	}
	return db.write(ctx, tx, func(redis.Pipeliner) {})
}
