package app

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"

	"golang.org/x/sync/errgroup"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/outbox"
	"orderflow/internal/pace"
	"orderflow/internal/service"
	"orderflow/internal/store"
	"orderflow/internal/telemetry"
	"orderflow/internal/web"
)

// RunConsumer runs one replica of the named service until ctx ends.
func RunConsumer(ctx context.Context, cfg *config.Config, name string, rules service.Service) error {
	if !cfg.Services[name].Enabled {
		return fmt.Errorf("the settings have no enabled service %s", name)
	}
	hook := cfg.Services[name].Webhook
	outside, err := caller("services."+name+".webhook", hook)
	if err != nil {
		return err
	}
	options := inbox.Options{
		Rules: rules, Caller: outside, Webhook: hook, Consumer: cfg.Consumer, IgnoreTypes: cfg.Services[name].IgnoreTypes,
		Replica: naming.Instance(), Health: telemetry.NewHealth(),
	}
	stopTracing, err := telemetry.StartTracing(ctx, cfg, name, options.Replica)
	if err != nil {
		return err
	}
	defer stopTracing()
	defer runtime.KeepAlive(ballast())
	conn, err := store.Dial(cfg.Redis, cfg.Env)
	if err != nil {
		return err
	}
	defer conn.Close()
	listener, err := web.Listen(ctx, "consumer.listen", cfg.Consumer.Listen)
	if err != nil {
		return err
	}
	slog.Info("consumer started", "group", naming.ConsumerGroup(cfg.Env, name), "instance", options.Replica, "listen", listener.Addr())

	mux := http.NewServeMux()
	options.Health.Starting("Redis")
	options.Health.Starting("RocketMQ")
	options.Health.Routes(mux)

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return web.Serve(ctx, listener, mux) })
	parts.Go(func() error { return consume(ctx, conn, cfg, name, options) })
	return parts.Wait()
}

func consume(ctx context.Context, conn *store.Conn, cfg *config.Config, name string, options inbox.Options) error {
	db, err := awaitDB(ctx, conn, cfg, options.Health)
	if err != nil {
		return err
	}
	if options.Since, err = awaitService(ctx, db, name, options.Health); err != nil {
		return err
	}
	options.Orders = outbox.NewOrders(db, cfg.Outbox.Limit)
	in := inbox.New(inbox.NewStore(db, name), options)
	options.Health.Export(in.Metrics()...)
	parts, ctx := errgroup.WithContext(ctx)
	topics := func() []string {
		_ = db.Refresh(ctx) // the inbox reports a missing Redis
		return db.Layout().Topics(cfg.RocketMQ.ExtraTopics)
	}
	listener := func(topic string) *mq.Listener {
		return &mq.Listener{
			Settings: cfg.RocketMQ, Topic: topic, Group: db.Layout().Group(cfg.Env, name, topic), Instance: options.Replica,
			Receive: in.Receive, Roster: db.Roster(name, topic), Health: options.Health,
		}
	}
	parts.Go(func() error { return listenToEach(ctx, topics, listener) })
	parts.Go(func() error { in.Run(ctx); return nil })
	parts.Go(func() error {
		reportHealth(ctx, db, store.Process{Instance: options.Replica, Service: name}, options.Health)
		return nil
	})
	return parts.Wait()
}

// awaitService waits until setup has recorded the service, and returns when it did.
func awaitService(ctx context.Context, db *store.DB, name string, health *telemetry.Health) (event.Time, error) {
	var since event.Time
	err := pace.Retry(ctx, func() error {
		services, err := db.Services(ctx)
		if since = services[name]; err == nil && since == 0 {
			err = fmt.Errorf("the service %s is %w", name, store.ErrNotSetUp)
		}
		health.Report("setup", err)
		return err
	})
	return since, err
}
