package app

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"orderflow/internal/event"
	"orderflow/internal/ops"
	"orderflow/internal/order"
	"orderflow/internal/telemetry"
)

const (
	// statusTimeout is within Prometheus's default of ten seconds for a scrape.
	statusTimeout = 8 * time.Second
	// statusLife bounds the load that scrapes, which need no token, put on Redis and the broker.
	statusLife = time.Second
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("orderflow_"+name, help, labels, nil)
}

var (
	statusUp       = gauge("status_up", "1 if the deployment's state could be read.")
	outboxEvents   = gauge("outbox_events", "Accepted events that the broker does not have yet.")
	outboxAge      = gauge("outbox_oldest_age_seconds", "Age of the oldest event in the outbox.")
	lagMessages    = gauge("lag_messages", "Messages that wait on the broker.", "service")
	lagAge         = gauge("lag_oldest_age_seconds", "Age of the oldest message that waits on the broker.", "service")
	waitingEvents  = gauge("waiting_events", "Events that have left the broker and are not done.", "service")
	heldOrders     = gauge("held_orders", "Orders that are held, by reason.", "service", "reason")
	heldAge        = gauge("held_oldest_age_seconds", "How long the oldest order has been held.", "service", "reason")
	deadLetters    = gauge("dead_letters", "Messages that could not be read.", "service")
	replicas       = gauge("replicas", "Running replicas.", "service")
	producers      = gauge("producers", "Running producers.")
	intakeCommands = gauge("intake_commands_total", "Commands from foreign messages that are over with, by fate.", "fate")
	openAlerts     = gauge("alert_open", "1 for each alert that orderctl status shows.", "name", "service")
)

// gauges reads the deployment's state when it is scraped.
type gauges struct {
	deployment *ops.Deployment

	mu     sync.Mutex
	read   time.Time
	status ops.Status
	err    error
}

// Describe sends nothing, because which series there are depends on the state.
func (*gauges) Describe(chan<- *prometheus.Desc) {}

func (g *gauges) Collect(metrics chan<- prometheus.Metric) {
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	status, err := g.recentStatus()
	if set(statusUp, telemetry.Flag(err == nil)); err != nil {
		return
	}
	age := func(since event.Time) float64 {
		if since == 0 {
			return 0
		}
		return max(0, status.Time.Sub(since).Seconds())
	}
	set(outboxEvents, float64(status.Outbox.Events))
	set(outboxAge, age(status.Outbox.Oldest))
	set(producers, float64(len(status.Producers)))
	for _, s := range status.Readers() {
		if status.BrokerError == "" { // or else the lag is unknown, not zero
			set(lagMessages, float64(s.Lag), s.Name)
			set(lagAge, age(s.LagSince), s.Name)
		}
		set(waitingEvents, float64(s.Waiting+s.Early), s.Name)
		set(deadLetters, float64(s.DeadLetters), s.Name)
		set(replicas, float64(len(s.Replicas)), s.Name)
		for reason, held := range s.Held {
			set(heldOrders, float64(held.Orders), s.Name, string(reason))
			set(heldAge, age(held.Since), s.Name, string(reason))
		}
	}
	if in := status.Intake; in != nil {
		for fate, count := range map[order.Fate]int64{order.Accepted: in.Handled, order.Duplicate: in.Duplicates, order.Ignored: in.Ignored} {
			metrics <- prometheus.MustNewConstMetric(intakeCommands, prometheus.CounterValue, float64(count), string(fate))
		}
	}
	for _, alert := range status.Alerts {
		set(openAlerts, 1, alert.Name, alert.Service)
	}
}

func (g *gauges) recentStatus() (ops.Status, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.read) > statusLife {
		ctx, cancel := context.WithTimeout(context.Background(), statusTimeout)
		defer cancel()
		g.status, g.err = g.deployment.Status(ctx)
		g.read = time.Now()
	}
	return g.status, g.err
}
