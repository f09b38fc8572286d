package store

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/naming"
)

// DB is an environment that has been set up.
type DB struct {
	*Conn

	Shards []Shard
	layout atomic.Pointer[Layout]
}

// Open checks Redis and reads the layout.
func (c *Conn) Open(ctx context.Context) (*DB, error) {
	if err := c.CheckDurability(ctx); err != nil {
		return nil, err
	}
	c.countCandidates(ctx)
	layout, err := c.ReadLayout(ctx)
	if err != nil {
		return nil, err
	}
	return c.withLayout(layout), nil
}

// OpenOutdated opens an environment that needs a migration, and returns nil for any other.
func (c *Conn) OpenOutdated(ctx context.Context) (*DB, error) {
	c.countCandidates(ctx)
	layout, err := c.readAnyLayout(ctx)
	if err != nil && !errors.Is(err, ErrNotSetUp) {
		return nil, err
	}
	if layout.IsNew() || !layout.outdated() {
		return nil, nil
	}
	return c.withLayout(layout), nil
}

func (c *Conn) withLayout(layout Layout) *DB {
	db := &DB{Conn: c}
	db.layout.Store(&layout)
	for i, tag := range layout.Tags {
		db.Shards = append(db.Shards, c.shard(i, tag))
	}
	return db
}

// SetMigrating records the start or the end of a migration. From its start the
// layout has this build's format, which keeps the earlier release out.
func (c *Conn) SetMigrating(ctx context.Context, migrating bool) error {
	layout, err := c.readAnyLayout(ctx)
	if err != nil || !layout.outdated() { // another setup has finished the work
		return err
	}
	layout.Format, layout.Migrating = Format, migrating
	return c.SaveLayout(ctx, layout)
}

// Layout returns the layout as it was last read. It must not be changed.
func (db *DB) Layout() *Layout { return db.layout.Load() }

// Refresh reads the layout, and the replicas of Redis, again.
func (db *DB) Refresh(ctx context.Context) error {
	db.countCandidates(ctx)
	layout, err := db.ReadLayout(ctx)
	if err == nil {
		db.layout.Store(&layout)
	}
	return err
}

// ShardOf returns the shard that holds an order.
func (db *DB) ShardOf(orderID string) Shard { return db.Shards[naming.Shard(orderID, len(db.Shards))] }

// EachShard asks the same of some shards, in one round trip.
func EachShard[R any](ctx context.Context, db *DB, shards []Shard, ask func(redis.Pipeliner, Shard) R) ([]R, error) {
	pipe := db.Pipeline()
	replies := make([]R, len(shards))
	for i, shard := range shards {
		replies[i] = ask(pipe, shard)
	}
	_, err := pipe.Exec(ctx)
	return replies, err
}
