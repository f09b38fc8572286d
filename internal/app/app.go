// Package app assembles the producer and the consumer from their parts.
package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"orderflow/internal/config"
	"orderflow/internal/inbox"
	"orderflow/internal/mq"
	"orderflow/internal/pace"
	"orderflow/internal/store"
	"orderflow/internal/telemetry"
	"orderflow/internal/webhook"
)

// ballast makes the garbage collector think the heap larger than it is, and is
// never touched, so it takes no memory itself. Our own heap is small and turns
// over fast: without this it would be collected every few thousand events.
func ballast() []byte { return make([]byte, 48<<20) }

// awaitDB waits until Redis answers and the environment is set up.
func awaitDB(ctx context.Context, conn *store.Conn, cfg *config.Config, health *telemetry.Health) (*store.DB, error) {
	var db *store.DB
	err := pace.Retry(ctx, func() (err error) {
		if db, err = conn.Open(ctx); err == nil {
			err = db.Layout().Fits(cfg)
		}
		if errors.Is(err, store.ErrUnfit) {
			return pace.Final(err)
		}
		health.Report("Redis", err)
		return err
	})
	return db, err
}

const (
	reportInterval = 2 * time.Second
	layoutInterval = time.Second
)

// reportHealth keeps Redis told of what this process waits for, so that
// operators see it in one place.
func reportHealth(ctx context.Context, db *store.DB, self store.Process, health *telemetry.Health) {
	pace.Every(ctx, reportInterval, func() {
		self.WaitingFor = health.Problems()
		_ = db.ReportProcess(ctx, self) // other checks report a missing Redis
	})
	_ = db.ForgetProcess(context.WithoutCancel(ctx), self.Instance) // or else it ages out
}

// listenToEach runs a listener for each topic, and for those that come to be listed later.
// One that is no longer listed is read on until the next start.
func listenToEach(ctx context.Context, topics func() []string, newListener func(topic string) *mq.Listener) error {
	listeners, ctx := errgroup.WithContext(ctx)
	listening := map[string]bool{}
	pace.Every(ctx, layoutInterval, func() {
		for _, topic := range topics() {
			if listening[topic] {
				continue
			}
			listener := newListener(topic)
			if len(listening) > 0 { // clients with one name would share a connection
				listener.Instance += fmt.Sprint("-", len(listening))
			}
			listening[topic] = true
			listeners.Go(func() error { return listener.Run(ctx) })
		}
	})
	return listeners.Wait()
}

// caller returns nil for a webhook that has no URL. The key names it in the settings.
func caller(key string, settings config.Webhook) (inbox.Caller, error) {
	if settings.URL == "" {
		return nil, nil
	}
	client, err := webhook.New(settings)
	if err != nil {
		return nil, fmt.Errorf("%s.secret: %w", key, err)
	}
	return client, nil
}
