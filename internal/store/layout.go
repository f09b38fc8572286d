package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/naming"
)

// Format is the version of everything that this build stores.
const Format = 1

const minShards = 16

// ErrNotSetUp is the answer until setup has run for the environment.
var ErrNotSetUp = errors.New("not set up yet: run `orderctl setup`")

// Layout is what setup decided for an environment. Every process reads it, so
// that all agree on where an order lives.
type Layout struct {
	Format   int             `json:"format"`
	Ordering config.Ordering `json:"ordering"`
	// Tags holds each shard's hash tag. It never changes.
	Tags []string `json:"tags"`
	// Queues holds the queues that the shards take in turn.
	Queues []naming.Queue `json:"queues"`
}

// NewLayout spreads a new environment's shards over the queues.
func NewLayout(ordering config.Ordering, queues []naming.Queue) Layout {
	shards := max(minShards, len(queues))
	if ordering == config.Global {
		shards = 1
	}
	return Layout{Format: Format, Ordering: ordering, Tags: naming.HashTags(shards), Queues: queues}
}

// Queue returns the queue that carries a shard's events.
func (l *Layout) Queue(shard Shard) naming.Queue { return l.Queues[shard.Index%len(l.Queues)] }

// Topic returns the topic that carries the events.
func (l *Layout) Topic() string { return l.Queues[0].Topic }

// QueuesByBroker counts the queues on each broker.
func (l *Layout) QueuesByBroker() map[string]int {
	counts := map[string]int{}
	for _, q := range l.Queues {
		counts[q.Broker]++
	}
	return counts
}

// Fits refuses settings that ask for something other than what was set up.
func (l *Layout) Fits(c *config.Config) error {
	switch {
	case c.Ordering != l.Ordering:
		return fmt.Errorf("%w: %s was set up with ordering: %s, which cannot change", ErrUnfit, c.Env, l.Ordering)
	case c.RocketMQ.Topic != l.Topic():
		return fmt.Errorf("%w: %s was set up with rocketmq.topic: %s, not %s", ErrUnfit, c.Env, l.Topic(), c.RocketMQ.Topic)
	default:
		return nil
	}
}

// Layout reads the environment's layout.
func (c *Conn) Layout(ctx context.Context) (Layout, error) {
	var l Layout
	text, err := c.Get(ctx, c.layoutKey()).Bytes()
	if errors.Is(err, redis.Nil) {
		return l, fmt.Errorf("environment %s is %w", c.Env, ErrNotSetUp)
	}
	if err != nil {
		return l, fmt.Errorf("reach Redis: %w", err)
	}
	if err := json.Unmarshal(text, &l); l.Format != Format {
		return l, fmt.Errorf("%w: its data has format %d, and this build knows only %d", ErrUnfit, l.Format, Format)
	} else if err != nil || len(l.Tags) == 0 || len(l.Queues) == 0 {
		return l, fmt.Errorf("%w: the key %s is damaged", ErrUnfit, c.layoutKey())
	}
	return l, nil
}

// CreateLayout stores l, unless the environment has a layout.
func (c *Conn) CreateLayout(ctx context.Context, l Layout) error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return c.SetNX(ctx, c.layoutKey(), text, 0).Err()
}

// Services returns when each service was first set up.
func (c *Conn) Services(ctx context.Context) (map[string]event.Time, error) {
	fields, err := c.HGetAll(ctx, c.servicesKey()).Result()
	if err != nil {
		return nil, fmt.Errorf("reach Redis: %w", err)
	}
	services := make(map[string]event.Time, len(fields))
	for name, text := range fields {
		since, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%w: the key %s is damaged", ErrUnfit, c.servicesKey())
		}
		services[name] = event.Time(since)
	}
	return services, nil
}

// AddService records that a service exists from now on, unless it already does.
func (c *Conn) AddService(ctx context.Context, name string) error {
	now, err := c.Now(ctx)
	if err != nil {
		return err
	}
	return c.HSetNX(ctx, c.servicesKey(), name, int64(now)).Err()
}

// DB is an environment that has been set up.
type DB struct {
	*Conn

	Layout Layout
	Shards []Shard
}

// Open checks Redis and reads the layout.
func (c *Conn) Open(ctx context.Context) (*DB, error) {
	if err := c.CheckDurability(ctx); err != nil {
		return nil, err
	}
	layout, err := c.Layout(ctx)
	if err != nil {
		return nil, err
	}
	db := &DB{Conn: c, Layout: layout}
	for i, tag := range layout.Tags {
		db.Shards = append(db.Shards, c.shard(i, tag))
	}
	return db, nil
}

// ShardOf returns the shard that holds an order.
func (db *DB) ShardOf(orderID string) Shard { return db.Shards[naming.Shard(orderID, len(db.Shards))] }
