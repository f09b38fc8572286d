package ops

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/store"
)

// repeatAfter is the least time before an alert that has grown is sent again.
const repeatAfter = time.Hour

// Alerter announces each alert when it starts and when it ends.
type Alerter struct {
	*Deployment

	hook inbox.Caller
	// open is kept in Redis, so that a restart repeats nothing. This copy serves
	// while Redis is the problem.
	open    map[string]incident
	unsaved bool
}

type incident struct {
	Alert Alert
	// Seen is when the alert was first seen, Told when it was last announced.
	Seen, Told event.Time
}

// NewAlerter returns an alerter that logs, and calls the hook unless it is nil.
func (d *Deployment) NewAlerter(hook inbox.Caller) *Alerter {
	return &Alerter{Deployment: d, hook: hook, open: map[string]incident{}}
}

// Pass compares the deployment's alerts with those that have been announced.
func (a *Alerter) Pass(ctx context.Context) error {
	status, err := a.Status(ctx)
	if err == nil && !a.unsaved {
		err = a.load(ctx)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	now := event.TimeOf(time.Now())
	if err != nil {
		return a.raise(ctx, Alert{Name: "redis-down", brief: true, Text: err.Error(), Remedy: "start Redis; no orders are accepted without it"}, now)
	}
	var errs []error
	for _, alert := range status.Alerts {
		errs = append(errs, a.raise(ctx, alert, now))
	}
	for key, over := range maps.Clone(a.open) {
		// Without the broker, lag is unknown rather than gone.
		unknown := status.BrokerError != "" && over.Alert.Name == "lagging"
		if !unknown && !slices.ContainsFunc(status.Alerts, func(alert Alert) bool { return alert.key() == key }) {
			errs = append(errs, a.resolve(ctx, over, now))
		}
	}
	return errors.Join(append(errs, a.save(ctx))...)
}

func (a *Alerter) raise(ctx context.Context, alert Alert, now event.Time) error {
	known, seen := a.open[alert.key()]
	if !seen {
		known = incident{Alert: alert, Seen: now}
		a.open[alert.key()], a.unsaved = known, true
	}
	news := known.Told == 0 || alert.Count > known.Alert.Count && now.Sub(known.Told) >= repeatAfter
	if !news || alert.brief && now.Sub(known.Seen) < a.Config.Alerts.After {
		return nil
	}
	known.Alert = alert
	slog.Warn("alert", "name", alert.Name, "service", alert.Service, "text", alert.Text, "remedy", alert.Remedy)
	if err := a.send(ctx, "alert.firing", known, now); err != nil {
		return err
	}
	known.Told = now
	a.open[alert.key()], a.unsaved = known, true
	return nil
}

func (a *Alerter) resolve(ctx context.Context, over incident, now event.Time) error {
	if over.Told != 0 {
		slog.Info("alert resolved", "name", over.Alert.Name, "service", over.Alert.Service)
		if err := a.send(ctx, "alert.resolved", over, now); err != nil {
			return err
		}
	}
	delete(a.open, over.Alert.key())
	a.unsaved = true
	return nil
}

// Notice is the body of a call to the alert webhook.
type Notice struct {
	Type      string     `json:"type"`
	Timestamp event.Time `json:"timestamp"`
	Env       string     `json:"env"`
	Data      Alert      `json:"data"`
}

func (a *Alerter) send(ctx context.Context, kind string, about incident, now event.Time) error {
	if a.hook == nil {
		return nil
	}
	body, err := json.Marshal(Notice{kind, now, a.DB.Env, about.Alert})
	if err != nil {
		return err
	}
	id := xxhash.Sum64String(fmt.Sprint(a.DB.Env, kind, about.Alert.key(), about.Seen, about.Told))
	return a.hook.Call(ctx, fmt.Sprintf("alert_%016x", id), body)
}

func (a *Alerter) load(ctx context.Context) error {
	stored, err := a.DB.OpenAlerts(ctx)
	if err != nil || stored == nil {
		return err
	}
	clear(a.open)
	return store.Decode(stored, &a.open)
}

func (a *Alerter) save(ctx context.Context) error {
	if !a.unsaved {
		return nil
	}
	err := a.DB.SaveOpenAlerts(ctx, store.Encode(&a.open))
	a.unsaved = err != nil
	return err
}
