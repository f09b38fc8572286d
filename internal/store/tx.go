package store

import (
	"context"
	_ "embed"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
)

//go:embed commit.lua
var commitSource string

// Room says whether a write may go ahead when Redis is at its memory limit.
type Room string

// New work needs room. Work that drains what was accepted must go on without.
const (
	NeedsRoom    Room = "#!lua\n"
	EvenWhenFull Room = "#!lua flags=allow-oom\n"
)

var scripts = map[Room]string{NeedsRoom: string(NeedsRoom) + commitSource, EvenWhenFull: string(EvenWhenFull) + commitSource}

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
func (tx *Tx) SetField(key, field, value string) { tx.key(key, "hash").merge("HSET", field, value) }

// DeleteField removes a field from a hash.
func (tx *Tx) DeleteField(key, field string) { tx.key(key, "hash").merge("HDEL", field) }

// Index puts a member in a sorted set, or moves it.
func (tx *Tx) Index(key, member string, at event.Time) {
	tx.key(key, "zset").merge("ZADD", int64(at), member)
}

// IndexLatest is Index, but never moves a member back.
func (tx *Tx) IndexLatest(key, member string, at event.Time) {
	w := tx.key(key, "zset")
	if n := len(w.commands); n == 0 || len(w.commands[n-1].args) >= maxArgs {
		w.add("ZADD", "GT")
	}
	w.merge("ZADD", int64(at), member)
}

// Unindex removes a member from a sorted set.
func (tx *Tx) Unindex(key, member string) { tx.key(key, "zset").merge("ZREM", member) }

// UnindexPrefix removes the members that start with prefix from a sorted set whose scores are equal.
func (tx *Tx) UnindexPrefix(key, prefix string) {
	tx.key(key, "zset").add("ZREMRANGEBYLEX", "["+prefix, "("+prefix+"\xff")
}

// Append adds an entry with one field to a stream.
func (tx *Tx) Append(key, field string, value []byte) {
	tx.key(key, "stream").add("XADD", "*", field, value)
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

// merge extends the key's last command if it can, since a call from Lua costs
// more than the work that it does.
func (w *keyWrites) merge(name string, args ...any) {
	if n := len(w.commands); n == 0 || w.commands[n-1].name != name || len(w.commands[n-1].args) >= maxArgs {
		w.add(name)
	}
	last := &w.commands[len(w.commands)-1]
	last.args = append(last.args, args...)
}

func (tx *Tx) empty() bool { return len(tx.writes) == 0 }

// commit runs commit.lua. It sends the source each time, which costs little
// beside a batch and works on a server that has just restarted.
func (tx *Tx) commit(ctx context.Context, on redis.Scripter, room Room) *redis.Cmd {
	keys := []string{tx.Shard.snapshot()}
	if len(tx.guarded) > 0 {
		keys = append(keys, tx.records)
	}
	size := 1 + 2*len(tx.guarded)
	for _, w := range tx.writes {
		w.addSums()
		size += 2
		for _, c := range w.commands {
			size += 2 + len(c.args)
		}
	}
	args := append(append(append(make([]any, 0, size), len(tx.guarded)), tx.guarded...), tx.stamps...)
	for key, w := range tx.writes {
		keys = append(keys, key)
		args = append(args, w.redisType, len(w.commands))
		for _, c := range w.commands {
			args = append(append(args, c.name, len(c.args)), c.args...)
		}
	}
	return on.Eval(ctx, scripts[room], keys, args...)
}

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
	_, err := confirmed(ctx, db.Conn, shard.barrier(), func(pipe redis.Pipeliner) *redis.Cmd { return tx.commit(ctx, pipe, EvenWhenFull) })
	return err
}
