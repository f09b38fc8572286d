package store

import (
	"context"
	_ "embed"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"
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

// commit adds the transactions to a pipeline. Once that has run, each knows
// whether it was stored.
//
// Redis reads a long pipeline in pieces, and syncs its disk after each. So they
// share one run of the script wherever their keys may meet in one. Its source
// goes along each time, which works on a server that has just restarted.
func (c *Conn) commit(ctx context.Context, pipe redis.Pipeliner, room Room, txs ...*Tx) {
	together := max(1, len(txs))
	if _, cluster := c.UniversalClient.(*redis.ClusterClient); cluster {
		together = 1
	}
	for group := range slices.Chunk(txs, together) {
		size := 0
		for _, tx := range group {
			size += 2 + tx.seal()
		}
		keys, args := []string(nil), make([]any, 0, size)
		for _, tx := range group {
			keys, args = tx.appendTo(keys, args)
		}
		reply := pipe.Eval(ctx, scripts[room], keys, args...)
		for i, tx := range group {
			tx.reply, tx.place = reply, i
		}
	}
}

// seal turns the sums into commands, and returns the number of arguments.
func (tx *Tx) seal() int {
	size := 1 + 2*len(tx.guarded)
	for _, w := range tx.writes {
		w.addSums()
		size += 2
		for _, c := range w.commands {
			size += 2 + len(c.args)
		}
	}
	return size
}

// appendTo writes the transaction as commit.lua reads it.
func (tx *Tx) appendTo(keys []string, args []any) ([]string, []any) {
	firstKey, header := len(keys), len(args)
	if keys = append(keys, tx.Shard.snapshot()); len(tx.guarded) > 0 {
		keys = append(keys, tx.records)
	}
	args = append(append(append(args, nil, nil, len(tx.guarded)), tx.guarded...), tx.stamps...)
	for key, w := range tx.writes {
		keys = append(keys, key)
		args = append(args, w.redisType, len(w.commands))
		for _, c := range w.commands {
			args = append(append(args, c.name, len(c.args)), c.args...)
		}
	}
	args[header], args[header+1] = len(keys)-firstKey, len(args)-header-2
	return keys, args
}

// stored reports false if another writer has changed a guarded record.
func (tx *Tx) stored() (bool, error) {
	results, err := tx.reply.Slice()
	if err != nil {
		return false, err
	}
	if text, failed := results[tx.place].(string); failed {
		return false, errors.New(text)
	}
	return results[tx.place] == int64(1), nil
}
