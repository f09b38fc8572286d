package app

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/go-json-experiment/json/jsontext"

	"orderflow/contract"
	"orderflow/internal/api"
	"orderflow/internal/config"
	"orderflow/internal/inbox"
	"orderflow/internal/intake"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/ops"
	"orderflow/internal/outbox"
	"orderflow/internal/pace"
	"orderflow/internal/store"
	"orderflow/internal/telemetry"
	"orderflow/internal/web"
)

const (
	measureInterval     = 500 * time.Millisecond
	brokerCheckInterval = time.Second
	closeInterval       = time.Second
	alertTimeout        = 10 * time.Second
)

type producer struct {
	cfg      *config.Config
	instance string
	health   *telemetry.Health
	// alertHook is nil unless alerts go to a webhook.
	alertHook inbox.Caller
	// api is nil until Redis has been reached.
	api atomic.Pointer[http.Handler]
}

// RunProducer serves the API and relays events until ctx ends.
func RunProducer(ctx context.Context, cfg *config.Config) error {
	if err := cfg.HTTP.CheckExposure("http"); err != nil {
		return err
	}
	defer runtime.KeepAlive(ballast())
	conn, err := store.Dial(cfg.Redis, cfg.Env)
	if err != nil {
		return err
	}
	defer conn.Close()
	listener, err := web.Listen(ctx, "http.listen", cfg.HTTP.Listen)
	if err != nil {
		return err
	}
	p := &producer{cfg: cfg, instance: naming.Instance(), health: telemetry.NewHealth()}
	hook := config.Webhook{URL: cfg.Alerts.Webhook.URL, Secret: cfg.Alerts.Webhook.Secret, Timeout: alertTimeout}
	if p.alertHook, err = caller("alerts.webhook", hook); err != nil {
		return err
	}
	stopTracing, err := telemetry.StartTracing(ctx, cfg, "producer", p.instance)
	if err != nil {
		return err
	}
	defer stopTracing()
	slog.Info("producer started", "env", cfg.Env, "instance", p.instance, "listen", listener.Addr())

	mux := http.NewServeMux()
	p.health.Starting("Redis")
	p.health.Starting("RocketMQ")
	p.health.Starting(naming.Intake)
	p.health.Export(append(api.Metrics(), outbox.Metrics()...)...)
	p.health.Routes(mux)
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		web.JSON(w, http.StatusOK, jsontext.Value(contract.OpenAPI))
	})
	mux.Handle("/api/", web.Guard("http", cfg.HTTP, http.HandlerFunc(p.serveAPI)))
	web.AnswerUnknown(mux)

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return web.Serve(ctx, listener, mux) })
	parts.Go(func() error { return p.run(ctx, conn) })
	return parts.Wait()
}

func (p *producer) serveAPI(w http.ResponseWriter, r *http.Request) {
	if routes := p.api.Load(); routes != nil {
		(*routes).ServeHTTP(w, r)
		return
	}
	web.NewProblem(http.StatusServiceUnavailable, "the producer is starting: "+p.health.Problems()["Redis"]).ServeHTTP(w, r)
}

func (p *producer) run(ctx context.Context, conn *store.Conn) error {
	db, err := awaitDB(ctx, conn, p.cfg, p.health)
	if err != nil {
		return err
	}
	sender, err := mq.NewSender(p.cfg.RocketMQ, naming.ProducerGroup(p.cfg.Env), p.instance)
	if err != nil {
		return err
	}
	defer sender.Close()
	admin := mq.NewAdmin(p.cfg.RocketMQ)
	defer admin.Close()

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	orders := outbox.NewOrders(db, p.cfg.Outbox.Limit)
	measure := func() { p.health.Report("Redis", p.measure(ctx, orders)) }
	checkBroker := func() { p.health.Report("RocketMQ", admin.Check(ctx, db.Layout().Active())) }
	measure()
	p.api.Store(new(api.New(db, orders, p.cfg.EnabledServices())))

	var loops sync.WaitGroup
	loops.Go(func() { pace.Every(ctx, measureInterval, measure) })
	loops.Go(func() { pace.Every(ctx, brokerCheckInterval, checkBroker) })
	loops.Go(func() { (&outbox.Relay{DB: db, Sender: sender, Instance: p.instance, Health: p.health}).Run(ctx) })
	loops.Go(func() { reportHealth(ctx, db, store.Process{Instance: p.instance}, p.health) })
	loops.Go(func() { pace.Every(ctx, outbox.HeartbeatInterval, func() { _ = orders.Heartbeat(ctx) }) }) // a failure rests the timer
	foreign := intake.New(p.cfg, db, admin, orders)
	closeOverdue := func(ctx context.Context) error { return orders.CloseOverdue(ctx, p.cfg.PayBy.Grace, foreign.ReadUpTo) }
	loops.Go(func() { p.duty(ctx, db, "close", closeInterval, closeOverdue) })
	deployment := ops.New(p.cfg, db, admin, p.cfg.EnabledServices())
	p.health.Export(&gauges{deployment: deployment})
	loops.Go(func() { pace.Every(ctx, layoutInterval, func() { _ = db.Refresh(ctx) }) }) // measure reports a missing Redis
	loops.Go(func() { p.duty(ctx, db, "brokers", 2*brokerCheckInterval, deployment.NewBrokerWatch().Pass) })
	loops.Go(func() { p.duty(ctx, db, "retention", min(time.Minute, p.cfg.Retention.After/2), deployment.Trim) })
	loops.Go(func() { p.duty(ctx, db, "sweep", p.cfg.Outbox.SweepInterval, deployment.NewSweep().Pass) })
	loops.Go(func() { p.duty(ctx, db, "alerts", p.cfg.Alerts.Interval, deployment.NewAlerter(p.alertHook).Pass) })
	if p.cfg.PlainForm.Enabled {
		loops.Go(func() { p.duty(ctx, db, "overflow", p.cfg.Outbox.SweepInterval, foreign.RetryOverflow) })
	}
	err = p.readForeign(ctx, db, foreign)
	stop()
	loops.Wait()
	return err
}

// readForeign reads the shop's own messages, from the topics that setup has recorded.
func (p *producer) readForeign(ctx context.Context, db *store.DB, foreign *intake.Intake) error {
	topics := func() []string {
		layout := db.Layout()
		p.health.Report(naming.Intake, intake.CheckSettings(p.cfg, layout))
		if !p.cfg.PlainForm.Enabled {
			return nil
		}
		return layout.IntakeTopics
	}
	return listenToEach(ctx, topics, func(topic string) *mq.Listener {
		return &mq.Listener{
			Settings: p.cfg.RocketMQ, Topic: topic, Group: foreign.Group(topic), Instance: p.instance + "-" + naming.Intake,
			Receive: foreign.Receive, Roster: db.Roster("@"+naming.Intake, topic), Health: p.health,
		}
	})
}

func (p *producer) measure(ctx context.Context, orders *outbox.Orders) error {
	backlog, err := orders.Measure(ctx)
	if err != nil {
		return fmt.Errorf("reach Redis: %w", err)
	}
	var full error
	if backlog.Events >= p.cfg.Outbox.Limit {
		full = outbox.ErrFull
	}
	p.health.Report("outbox", full)
	return nil
}
