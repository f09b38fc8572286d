package ops

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"orderflow/internal/config"
	"orderflow/internal/intake"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/pace"
	"orderflow/internal/setup"
	"orderflow/internal/store"
	"orderflow/internal/telemetry"
)

// Setup creates an environment's topic, groups and layout, or checks them. It
// also migrates the data of an earlier release.
type Setup struct {
	Config *config.Config
	Redis  *store.Conn
	Admin  *mq.Admin
	// AdoptGroups allows the use of groups that exist but are not on record.
	AdoptGroups bool
	// Relayout moves the shards to the topic and queues of the settings, on all
	// the brokers that there are now.
	Relayout bool
}

// Run waits for Redis and the brokers, and then does whatever is missing. It is
// safe to repeat, and to interrupt.
func (s Setup) Run(ctx context.Context) (store.Layout, error) {
	var layout store.Layout
	health := telemetry.NewHealth()
	err := pace.Retry(ctx, func() (err error) {
		layout, err = s.attempt(ctx)
		if isRefusal(err) {
			return pace.Final(err)
		}
		if !pace.IsFinal(err) {
			health.Report("setup", err)
		}
		return err
	})
	return layout, err
}

// isRefusal reports whether an error lasts until an operator changes something.
func isRefusal(err error) bool {
	return errors.Is(err, store.ErrUnfit) || errors.Is(err, setup.ErrInUse) || errors.Is(err, intake.ErrOff) ||
		errors.Is(err, mq.ErrDenied) || errors.Is(err, mq.ErrUnsupported)
}

func (s Setup) attempt(ctx context.Context) (store.Layout, error) {
	if err := s.Redis.CheckDurability(ctx); err != nil {
		return store.Layout{}, err
	}
	if err := setup.Migrate(ctx, s.Redis, s.Admin, s.Config); err != nil {
		return store.Layout{}, err
	}
	layout, err := s.plan(ctx)
	if err != nil {
		return layout, err
	}
	readBefore := layout.IntakeTopics
	layout.IntakeTopics = s.Config.IntakeTopics(layout.Topic())
	brokers := naming.ByBroker(layout.Active())
	// Whatever could be refused comes before the first change.
	for broker, queues := range brokers {
		if err := s.checkBroker(ctx, &layout, broker, len(queues)); err != nil {
			return layout, err
		}
	}
	extras, err := s.extraQueues(ctx, &layout)
	if err != nil {
		return layout, err
	}
	for _, service := range s.Config.EnabledServices() {
		if err := s.Redis.AddService(ctx, service); err != nil {
			return layout, err
		}
	}
	for _, queues := range append(slices.Collect(maps.Values(brokers)), extras...) {
		err := s.provide(ctx, &layout, queues)
		if topic := queues[0].Topic; err == nil && slices.Contains(layout.IntakeTopics, topic) && !slices.Contains(readBefore, topic) {
			err = s.startIntake(ctx, &layout, queues)
		}
		if err != nil {
			return layout, err
		}
	}
	if !slices.Equal(readBefore, layout.IntakeTopics) {
		slog.Info("the topics that are read for the plain form have changed", "from", readBefore, "to", layout.IntakeTopics)
	}
	// A producer that starts before there is a route would not look again for a while.
	if err := s.Admin.Check(ctx, layout.Active()); err != nil {
		return layout, err
	}
	return layout, s.Redis.SaveLayout(ctx, layout)
}

// plan returns the layout that there should be.
func (s Setup) plan(ctx context.Context) (store.Layout, error) {
	layout, err := s.Redis.ReadLayout(ctx)
	if errors.Is(err, store.ErrNotSetUp) {
		queues, err := s.dealQueues(ctx)
		if err != nil {
			return layout, err
		}
		return store.NewLayout(s.Config.Ordering, queues), nil
	}
	if err == nil {
		err = layout.Fits(s.Config)
	}
	switch want := s.Config.Queues(); {
	case err != nil:
	case s.Relayout && layout.Ordering == config.Global:
		err = pace.Final(errors.New("with ordering: global the queue cannot move, since events on two queues have no order"))
	case s.Relayout && want > len(layout.Tags):
		err = pace.Final(fmt.Errorf("%s has %d shards, so it cannot use %d queues", s.Config.Env, len(layout.Tags), want))
	case s.Relayout:
		layout.Down = nil
		layout.Queues, err = s.dealQueues(ctx)
	case want != len(layout.Queues) || s.Config.RocketMQ.Topic != layout.Topic():
		err = pace.Final(fmt.Errorf("%s was set up with %d queues of %s, and the settings say %d of %s; to move, pass --relayout",
			s.Config.Env, len(layout.Queues), layout.Topic(), want, s.Config.RocketMQ.Topic))
	}
	return layout, err
}

func (s Setup) dealQueues(ctx context.Context) ([]naming.Queue, error) {
	brokers, err := s.Admin.Brokers(ctx)
	if err != nil {
		return nil, err
	}
	queues := make([]naming.Queue, s.Config.Queues())
	for i := range queues {
		queues[i] = naming.Queue{Topic: s.Config.RocketMQ.Topic, Broker: brokers[i%len(brokers)], ID: i / len(brokers)}
	}
	return queues, nil
}

func (s Setup) checkBroker(ctx context.Context, layout *store.Layout, broker string, queues int) error {
	has, err := s.Admin.QueueCount(ctx, broker, layout.Topic())
	if err != nil {
		return err
	}
	if has != 0 && has != queues && layout.IsNew() {
		return pace.Final(fmt.Errorf("%s already has %d queues on %s, not %d; set rocketmq.queues to match, or choose another rocketmq.topic",
			layout.Topic(), has, broker, queues))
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
		group := layout.Group(s.Config.Env, service, layout.Topic())
		if _, recorded := ours[service]; !recorded && !s.AdoptGroups && slices.Contains(groups, group) {
			return pace.Final(fmt.Errorf("%s already has the group %s, and this Redis has no record of creating it; "+
				"choose another env or, if nothing else consumes in that group, pass --adopt-groups", broker, group))
		}
	}
	return nil
}

// extraQueues returns the queues of the other topics that are read, by broker.
func (s Setup) extraQueues(ctx context.Context, layout *store.Layout) (shares [][]naming.Queue, err error) {
	for _, topic := range slices.Concat(layout.Topics(s.Config.RocketMQ.ExtraTopics), layout.IntakeTopics) {
		if topic == layout.Topic() {
			continue
		}
		route, err := s.Admin.Route(ctx, topic)
		if errors.Is(err, mq.ErrNoRoute) {
			return nil, pace.Final(fmt.Errorf("rocketmq.extra_topics or plain_form.messages names %s, which no broker has", topic))
		} else if err != nil {
			return nil, err
		}
		shares = slices.AppendSeq(shares, maps.Values(naming.ByBroker(route)))
	}
	return shares, nil
}

// provide gives one broker the queues of a topic, and the groups to read them,
// as far as it lacks them. It never takes a queue away: it may hold messages.
func (s Setup) provide(ctx context.Context, layout *store.Layout, queues []naming.Queue) error {
	broker, topic := queues[0].Broker, queues[0].Topic
	has, err := s.Admin.QueueCount(ctx, broker, topic)
	if err != nil {
		return err
	}
	if has < len(queues) && topic == layout.Topic() {
		if err := s.Admin.PutTopic(ctx, broker, topic, len(queues)); err != nil {
			return err
		}
		slog.Info("created queues", "topic", topic, "broker", broker, "queues", len(queues))
	}
	groups, err := s.Admin.Groups(ctx, broker)
	if err != nil {
		return err
	}
	services, err := s.Redis.Services(ctx)
	if err != nil {
		return err
	}
	for _, group := range layout.Readers(s.Config.Env, slices.Collect(maps.Keys(services)), topic) {
		if !slices.Contains(groups, group) {
			if err := s.Admin.CreateGroup(ctx, broker, group); err != nil {
				return err
			}
			slog.Info("created a group", "group", group, "broker", broker)
		}
	}
	return nil
}
