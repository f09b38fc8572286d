package ops

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"orderflow/internal/config"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/pace"
	"orderflow/internal/store"
	"orderflow/internal/telemetry"
)

// Setup creates an environment's topic, groups and layout, or checks them.
type Setup struct {
	Config *config.Config
	Redis  *store.Conn
	Admin  *mq.Admin
	// AdoptGroups allows the use of groups that exist but are not on record.
	AdoptGroups bool
}

// Run waits for Redis and the broker, and then does whatever is missing. It is
// safe to repeat, and to interrupt.
func (s Setup) Run(ctx context.Context) (store.Layout, error) {
	var layout store.Layout
	health := telemetry.NewHealth()
	err := pace.Retry(ctx, func() (err error) {
		if layout, err = s.attempt(ctx); errors.Is(err, store.ErrUnfit) {
			return pace.Final(err)
		}
		if !pace.IsFinal(err) {
			health.Report("setup", err)
		}
		return err
	})
	return layout, err
}

func (s Setup) attempt(ctx context.Context) (store.Layout, error) {
	if err := s.Redis.CheckDurability(ctx); err != nil {
		return store.Layout{}, err
	}
	layout, err := s.Redis.Layout(ctx)
	if errors.Is(err, store.ErrNotSetUp) {
		layout, err = s.plan(ctx)
	}
	if err != nil {
		return layout, err
	}
	if err := layout.Fits(s.Config); err != nil {
		return layout, err
	}
	if have, want := len(layout.Queues), s.Config.Queues(); have != want {
		return layout, pace.Final(fmt.Errorf("%s was set up with %d queues, and rocketmq.queues is %d", s.Config.Env, have, want))
	}
	if err := s.restore(ctx, layout); err != nil {
		return layout, err
	}
	if err := s.Redis.CreateLayout(ctx, layout); err != nil {
		return layout, err
	}
	return s.Redis.Layout(ctx)
}

// restore gives the brokers whatever they lack of the layout.
func (s Setup) restore(ctx context.Context, layout store.Layout) error {
	counts := layout.QueuesByBroker()
	// Whatever could be refused comes before the first change.
	for broker, queues := range counts {
		if err := s.checkBroker(ctx, broker, queues); err != nil {
			return err
		}
	}
	for broker, queues := range counts {
		if err := s.prepareBroker(ctx, broker, queues); err != nil {
			return err
		}
	}
	// A producer that starts before there is a route would not look again for a while.
	return s.Admin.Check(ctx, layout.Queues)
}

// plan deals the queues out to the brokers.
func (s Setup) plan(ctx context.Context) (store.Layout, error) {
	brokers, err := s.Admin.Brokers(ctx)
	if err != nil {
		return store.Layout{}, err
	}
	queues := make([]naming.Queue, s.Config.Queues())
	for i := range queues {
		queues[i] = naming.Queue{Topic: s.Config.RocketMQ.Topic, Broker: brokers[i%len(brokers)], ID: i / len(brokers)}
	}
	return store.NewLayout(s.Config.Ordering, queues), nil
}

func (s Setup) checkBroker(ctx context.Context, broker string, queues int) error {
	topic := s.Config.RocketMQ.Topic
	has, err := s.Admin.QueueCount(ctx, broker, topic)
	if err != nil {
		return err
	}
	if has != 0 && has != queues {
		return pace.Final(fmt.Errorf("%s already has %d queues on %s, not %d; set rocketmq.queues to match, or choose another rocketmq.topic",
			topic, has, broker, queues))
	}
	groups, err := s.Admin.Groups(ctx, broker)
	if err != nil {
		return err
	}
	// Read second, since a concurrent setup records a service before it creates the group.
	ours, err := s.Redis.Services(ctx)
	if err != nil {
		return err
	}
	for _, service := range s.Config.EnabledServices() {
		group := naming.ConsumerGroup(s.Config.Env, service)
		if _, recorded := ours[service]; !recorded && !s.AdoptGroups && slices.Contains(groups, group) {
			return pace.Final(fmt.Errorf("%s already has the group %s, and this Redis has no record of creating it; "+
				"choose another env or, if nothing else consumes in that group, pass --adopt-groups", broker, group))
		}
	}
	return nil
}

func (s Setup) prepareBroker(ctx context.Context, broker string, queues int) error {
	topic := s.Config.RocketMQ.Topic
	has, err := s.Admin.QueueCount(ctx, broker, topic)
	if err != nil {
		return err
	}
	if has == 0 {
		if err := s.Admin.PutTopic(ctx, broker, topic, queues); err != nil {
			return err
		}
		slog.Info("created the topic", "topic", topic, "broker", broker, "queues", queues)
	}
	groups, err := s.Admin.Groups(ctx, broker)
	if err != nil {
		return err
	}
	for _, service := range s.Config.EnabledServices() {
		if err := s.Redis.AddService(ctx, service); err != nil {
			return err
		}
		if group := naming.ConsumerGroup(s.Config.Env, service); !slices.Contains(groups, group) {
			if err := s.Admin.CreateGroup(ctx, broker, group); err != nil {
				return err
			}
			slog.Info("created a group", "group", group, "broker", broker)
		}
	}
	return nil
}
