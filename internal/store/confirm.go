package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

const replicaTimeout = 2 * time.Second

// master returns the server that holds a key.
func (c *Conn) master(ctx context.Context, key string) (*redis.Client, error) {
	if single, ok := c.UniversalClient.(*redis.Client); ok {
		return single, nil
	}
	return c.UniversalClient.(*redis.ClusterClient).MasterForKey(ctx, key)
}

// exec runs commands on one master. Each holds its own error.
func (c *Conn) exec(ctx context.Context, pipe redis.Pipeliner) {
	_, err := pipe.Exec(ctx)
	// A cluster client that is bypassed does not learn by itself that a slot has moved.
	if cluster, ok := c.UniversalClient.(*redis.ClusterClient); ok && err != nil && !errors.Is(err, redis.Nil) {
		cluster.ReloadState(ctx)
	}
}

// confirm is exec, and returns an error unless the writes have reached enough
// replicas. WAIT covers only its own connection's writes, so it must share their
// pipeline; the cluster client would send it to any master.
func (c *Conn) confirm(ctx context.Context, master *redis.Client, pipe redis.Pipeliner) error {
	if c.minReplicas == 0 || pipe.Len() == 0 {
		c.exec(ctx, pipe)
		return nil
	}
	needed := c.replicasNeeded(master)
	wait := pipe.Do(ctx, "WAIT", needed, replicaTimeout.Milliseconds())
	c.exec(ctx, pipe)
	reached, err := wait.Int()
	if err == nil && reached < needed {
		return fmt.Errorf("%d replicas have the write, and %d must (redis.min_replicas, or all that are up)", reached, needed)
	}
	return err
}

// confirmed runs commands on the master of a key, and waits for the replicas.
func (c *Conn) confirmed(ctx context.Context, key string, queue func(redis.Pipeliner)) error {
	node, err := c.master(ctx, key)
	if err != nil {
		return err
	}
	pipe := node.Pipeline()
	queue(pipe)
	commands := pipe.Cmds()
	err = c.confirm(ctx, node, pipe)
	for _, cmd := range slices.Backward(commands) {
		err = cmp.Or(cmd.Err(), err)
	}
	return err
}

// write commits a transaction that has no guards, after some other commands.
func (db *DB) write(ctx context.Context, tx *Tx, first func(redis.Pipeliner)) error {
	err := db.confirmed(ctx, tx.Shard.barrier(), func(pipe redis.Pipeliner) {
		if first(pipe); !tx.empty() {
			db.commit(ctx, pipe, EvenWhenFull, tx)
		}
	})
	if err == nil && !tx.empty() {
		_, err = tx.stored()
	}
	return err
}

// barrier makes sure that tx writes something, so that waiting for the replicas
// covers all that the master held before, and not only our own changes.
func (db *DB) barrier(tx *Tx) {
	if db.minReplicas > 0 {
		tx.SetField(tx.Shard.barrier(), "", "")
	}
}

// ReadConfirmed runs a read of a shard, and returns once what it saw can no
// longer be lost in a failover.
func ReadConfirmed[C redis.Cmder](ctx context.Context, db *DB, shard Shard, read func(redis.Pipeliner) C) (cmd C, err error) {
	tx := &Tx{Shard: shard}
	db.barrier(tx)
	err = db.write(ctx, tx, func(pipe redis.Pipeliner) { cmd = read(pipe) })
	return cmd, err
}
