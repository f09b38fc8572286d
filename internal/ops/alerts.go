package ops

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"orderflow/internal/display"
	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/store"
)

const (
	memoryWarning = 0.75
	memoryRemedy  = "raise maxmemory, or shorten retention.after; when Redis is full, new orders get 503"
)

// Alert is a problem that needs a person. However many orders it touches, there
// is one for each name and service. docs/runbook.md has a section for each name.
type Alert struct {
	Name    string `json:"name"`
	Service string `json:"service,omitempty"`
	Count   int64  `json:"count,omitzero"`
	Text    string `json:"text"`
	Remedy  string `json:"remedy"`

	// brief marks a problem that is normal while something restarts, and that
	// has no age of its own to tell by.
	brief bool
}

func (a Alert) key() string { return a.Name + " " + a.Service }

// alerts lists the problems. One that may pass by itself must be older than after.
func (s *Status) alerts(after time.Duration) []Alert {
	var alerts []Alert
	old := func(since event.Time) bool { return since != 0 && s.Time.Sub(since) >= after }
	if s.BrokerError != "" {
		alerts = append(alerts, Alert{Name: "broker-down", brief: true, Text: s.BrokerError, Remedy: "start the broker; orders are still accepted"})
	}
	if s.RedisMemory >= memoryWarning {
		alerts = append(alerts, Alert{Name: "redis-memory", Text: fmt.Sprintf("Redis is %.0f%% full", 100*s.RedisMemory), Remedy: memoryRemedy})
	}
	if len(s.BrokersDown) > 0 {
		alerts = append(alerts, Alert{
			Name: "shards-moved", Text: fmt.Sprintf("the shards of %v have moved to the other brokers", s.BrokersDown),
			Remedy: "start the broker and they move back, or retire it with: orderctl setup --relayout",
		})
	}
	if o := s.Outbox; old(o.Oldest) {
		alerts = append(alerts, Alert{
			Name: "outbox-stuck", Count: o.Events,
			Text: fmt.Sprintf("%s in the outbox, the oldest for %s: %s",
				display.Count(o.Events, "event"), display.Age(s.Time.Sub(o.Oldest)), trouble(s.Producers)),
			Remedy: "mend what the producer waits for; the outbox then drains by itself",
		})
	}
	if o := s.Overpaid; o.Orders > 0 {
		alerts = append(alerts, Alert{
			Name: "overpaid", Count: o.Orders,
			Text: fmt.Sprintf("%s with an overpayment to return; the oldest is %s, for %s",
				display.Count(o.Orders, "order"), o.Oldest, display.Age(s.Time.Sub(o.Since))),
			Remedy: "return the money, then POST /api/orders/" + url.PathEscape(o.Oldest) + "/refund with a refundId and that paymentId",
		})
	}
	for _, service := range s.Services {
		for _, a := range service.alerts(s.Time, old) {
			a.Service = service.Name
			alerts = append(alerts, a)
		}
	}
	if s.Intake != nil {
		alerts = append(alerts, s.Intake.alerts(s.Time, old)...)
	}
	return alerts
}

func (s *ServiceStatus) alerts(now event.Time, old func(event.Time) bool) []Alert {
	var alerts []Alert
	parked := "orderctl parked list --service " + s.Name
	held := func(name string, reason inbox.Reason, patient bool, state, remedy string) {
		if t := s.Held[reason]; t.Orders > 0 && (!patient || old(t.Since)) {
			text := fmt.Sprintf("%s %s; the oldest is %s, for %s", display.Count(t.Orders, "order"), state, t.Oldest, display.Age(now.Sub(t.Since)))
			alerts = append(alerts, Alert{Name: name, Count: t.Orders, Text: text, Remedy: remedy})
		}
	}
	pause := s.Pause()
	if pause != "" {
		remedy := "mend the cause; the service then resumes by itself"
		if s.PausedBy != nil {
			remedy = "orderctl resume " + s.Name
		}
		alerts = append(alerts, Alert{Name: "service-paused", Text: pause, Remedy: remedy})
	} else {
		held("orders-retrying", inbox.Retrying, true, "failing and being retried", parked+" --state retrying")
	}
	held("orders-parked", inbox.Parked, false, "parked", parked)
	held("orders-early", inbox.Early, true, "waiting for an earlier event", parked+" --state early")
	held("unknown-event", inbox.Unknown, false, "waiting on an event that this build does not know",
		"upgrade the service, or list the type in services."+s.Name+".ignore_types")
	if s.DeadLetters > 0 {
		alerts = append(alerts, Alert{Name: "dead-letters", Count: s.DeadLetters, Text: display.Count(s.DeadLetters, "unreadable message"), Remedy: parked})
	}
	if len(s.Replicas) == 0 {
		alerts = append(alerts, Alert{Name: "no-replicas", brief: true, Text: "no replica is running", Remedy: "consumer --service " + s.Name})
	} else if old(s.LagSince) && pause == "" {
		alerts = append(alerts, Alert{Name: "lagging", Count: s.Lag, Text: s.describeLag(now), Remedy: "mend what the replicas wait for, or add replicas"})
	}
	return alerts
}

func (s *ServiceStatus) describeLag(now event.Time) string {
	return fmt.Sprintf("%s on the broker, the oldest for %s: %s", display.Count(s.Lag, "message"), display.Age(now.Sub(s.LagSince)), trouble(s.Replicas))
}

// Pause says why the service takes no new events, if a replica says so.
func (s *ServiceStatus) Pause() (why string) {
	for _, replica := range s.Replicas {
		why = cmp.Or(why, replica.WaitingFor[inbox.HealthName])
	}
	return why
}

// trouble returns the first thing that one of the processes waits for.
func trouble(processes []store.Process) string {
	for _, p := range processes {
		for _, thing := range slices.Sorted(maps.Keys(p.WaitingFor)) {
			return p.WaitingFor[thing]
		}
	}
	if len(processes) == 0 {
		return "no producer is running"
	}
	return "no process reports a fault"
}
