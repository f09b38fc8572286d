package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"

	"orderflow/internal/config"
	"orderflow/internal/naming"
)

// Format is the version of everything that this build stores.
const Format = 2

const minShards = 16

// ErrNotSetUp is the answer until setup has run for the environment.
var ErrNotSetUp = errors.New("not set up yet: run `orderctl setup`")

var errOutdated = errors.New("has the data of an earlier release: stop that release's programs, and run `orderctl setup` to migrate it")

// Layout is what setup decided for an environment. Every process follows it, so
// that all agree on where an order lives.
//
// Queues and Down may change under traffic. An order's events may then be on two
// queues, and the inbox puts them back in sequence.
type Layout struct {
	Format int `json:"format"`
	// Migrating is set while some records may still be in an older format.
	Migrating bool            `json:"migrating,omitzero"`
	Ordering  config.Ordering `json:"ordering"`
	// Tags holds each shard's hash tag.
	Tags []string `json:"tags"`
	// FirstTopic is the topic of the first setup, whose groups have no suffix.
	FirstTopic string `json:"firstTopic"`
	// Queues holds the queues that the shards take in turn.
	Queues []naming.Queue `json:"queues"`
	// Down lists the brokers whose shards have moved to the others.
	Down []string `json:"down,omitempty"`
	// IntakeTopics lists the topics whose foreign messages the producers read, and the services pass over.
	IntakeTopics []string `json:"intakeTopics,omitempty"`

	// stored is the text that this was read from.
	stored string
}

// NewLayout spreads a new environment's shards over the queues.
func NewLayout(ordering config.Ordering, queues []naming.Queue) Layout {
	shards := max(minShards, len(queues))
	if ordering == config.Global {
		shards = 1
	}
	return Layout{Format: Format, Ordering: ordering, Tags: naming.HashTags(shards), FirstTopic: queues[0].Topic, Queues: queues}
}

// IsNew reports whether the layout has not been stored yet.
func (l *Layout) IsNew() bool { return l.stored == "" }

// Topic returns the topic that carries the events.
func (l *Layout) Topic() string { return l.Queues[0].Topic }

// Active returns the queues that are not on a broker which is down.
func (l *Layout) Active() []naming.Queue {
	return slices.DeleteFunc(slices.Clone(l.Queues), func(q naming.Queue) bool { return slices.Contains(l.Down, q.Broker) })
}

// Queue returns the queue that carries a shard's events.
func (l *Layout) Queue(shard Shard) naming.Queue {
	planned := l.Queues[shard.Index%len(l.Queues)]
	if !slices.Contains(l.Down, planned.Broker) {
		return planned
	}
	// Shards on one broker lie at even steps, so their index alone would crowd a few queues.
	active := l.Active()
	return active[shard.Index/len(naming.ByBroker(l.Queues))%len(active)]
}

// Topics returns the topics that the services read. They leave the extra ones to the
// intake if that is on, and the sweep republishes any events that are left there.
func (l *Layout) Topics(extra []string) []string {
	if len(l.IntakeTopics) > 0 {
		return []string{l.Topic()}
	}
	others := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(extra))), func(topic string) bool { return topic == l.Topic() })
	return append([]string{l.Topic()}, others...)
}

// Group returns the group in which a service reads a topic. Each topic has its
// own, because replicas of one group that differ in their topics stall each other.
func (l *Layout) Group(env, service, topic string) string {
	if topic == l.FirstTopic {
		return naming.ConsumerGroup(env, service)
	}
	return naming.TopicGroup(env, service, topic)
}

// Readers returns the groups that read a topic: those of the services, the intake's, or both.
func (l *Layout) Readers(env string, services []string, topic string) (groups []string) {
	if len(l.IntakeTopics) == 0 || topic == l.Topic() {
		for _, service := range services {
			groups = append(groups, l.Group(env, service, topic))
		}
	}
	if slices.Contains(l.IntakeTopics, topic) {
		groups = append(groups, naming.IntakeGroup(env, topic))
	}
	return groups
}

// Fits refuses settings that ask for another ordering than was set up.
func (l *Layout) Fits(c *config.Config) error {
	if c.Ordering != l.Ordering {
		return fmt.Errorf("%w: %s was set up with ordering: %s, which cannot change", ErrUnfit, c.Env, l.Ordering)
	}
	return nil
}

func (l *Layout) outdated() bool { return l.Format < Format || l.Migrating }

// ReadLayout reads the environment's layout.
func (c *Conn) ReadLayout(ctx context.Context) (Layout, error) {
	l, err := c.readAnyLayout(ctx)
	if err == nil && l.outdated() {
		err = fmt.Errorf("environment %s %w", c.Env, errOutdated)
	}
	return l, err
}

func (c *Conn) readAnyLayout(ctx context.Context) (Layout, error) {
	var l Layout
	text, err := c.Get(ctx, c.layoutKey()).Result()
	if errors.Is(err, redis.Nil) {
		return l, fmt.Errorf("environment %s is %w", c.Env, ErrNotSetUp)
	}
	if err != nil {
		return l, fmt.Errorf("reach Redis: %w", err)
	}
	err = json.Unmarshal([]byte(text), &l)
	if l.Format > Format {
		return l, fmt.Errorf("%w: its data has format %d, and this build knows only up to %d", ErrUnfit, l.Format, Format)
	}
	if err != nil || l.Format < 1 || len(l.Tags) == 0 || len(l.Active()) == 0 {
		return l, fmt.Errorf("%w: the key %s is damaged", ErrUnfit, c.layoutKey())
	}
	l.stored = text
	return l, nil
}

// swapScript sets KEYS[1] to ARGV[2] if it holds ARGV[1] or that already, and then returns 1.
const swapScript = string(EvenWhenFull) + `
local held = redis.call('GET', KEYS[1]) or ''
if held ~= ARGV[1] and held ~= ARGV[2] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
return 1`

// SaveLayout stores l, unless the layout has changed since l was read.
func (c *Conn) SaveLayout(ctx context.Context, l Layout) error {
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	var saved *redis.Cmd
	err = c.confirmed(ctx, c.layoutKey(), func(pipe redis.Pipeliner) {
		saved = pipe.Eval(ctx, swapScript, []string{c.layoutKey()}, l.stored, text)
	})
	if err == nil && saved.Val() != int64(1) {
		err = errors.New("the layout has changed meanwhile")
	}
	return err
}
