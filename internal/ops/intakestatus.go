package ops

import (
	"context"
	"errors"
	"fmt"

	"orderflow/internal/display"
	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/naming"
	"orderflow/internal/order"
	"orderflow/internal/store"
)

// IntakeStatus is how the reading of foreign messages is doing. Handled counts the commands
// that became events, Early those that wait, and DeadLetters those that are rejected.
type IntakeStatus struct {
	ServiceStatus

	Topics  []string `json:"topics"`
	Ignored int64    `json:"ignored"`
	// Overflow counts the spans of messages that had no room to be held.
	Overflow int64 `json:"overflow"`
}

// intakeStatus returns nil if the intake is off, and holds nothing.
func (d *Deployment) intakeStatus(ctx context.Context, producers []store.Process) (*IntakeStatus, error) {
	layout := d.DB.Layout()
	stats, statsErr := d.orders.OfferStats(ctx)
	waiting, waitingErr := d.orders.Holders(ctx, order.Waiting)
	overflow, err := d.intake.SpanCount(ctx)
	err = errors.Join(statsErr, waitingErr, err)
	if err != nil || len(layout.IntakeTopics) == 0 && stats.HeldBytes+overflow == 0 {
		return nil, err
	}
	return &IntakeStatus{Topics: layout.IntakeTopics, Ignored: stats.ByFate[order.Ignored], Overflow: overflow, ServiceStatus: ServiceStatus{
		Name: naming.Intake, Group: d.intake.Group(layout.Topic()), Replicas: producers, Held: map[inbox.Reason]store.Tally{inbox.Early: waiting},
		Stats: inbox.Stats{
			Handled: stats.ByFate[order.Accepted], Duplicates: stats.ByFate[order.Duplicate],
			Early: stats.ByFate[order.Waiting], DeadLetters: stats.ByFate[order.Rejected],
		},
	}}, nil
}

func (s *IntakeStatus) alerts(now event.Time, old func(event.Time) bool) (alerts []Alert) {
	const list = "orderctl parked list --service " + naming.Intake
	raise := func(name string, count int64, text, remedy string) {
		alerts = append(alerts, Alert{Name: name, Service: s.Name, Count: count, Text: text, Remedy: remedy})
	}
	if s.DeadLetters > 0 {
		raise("dead-letters", s.DeadLetters, display.Count(s.DeadLetters, "rejected command"), list)
	}
	if t := s.Held[inbox.Early]; old(t.Since) {
		text := fmt.Sprintf("%s with a command waiting for an earlier step; the oldest is %s, for %s",
			display.Count(t.Orders, "order"), t.Oldest, display.Age(now.Sub(t.Since)))
		raise("orders-early", t.Orders, text, list+" --state early")
	}
	if s.Overflow > 0 {
		text := fmt.Sprintf("commands that wait or are rejected have no room, and are only on the broker, in %s", display.Count(s.Overflow, "span"))
		raise("intake-overflow", s.Overflow, text, "mend the cause before the broker expires them, or raise intake.max_held: "+list)
	}
	if old(s.LagSince) {
		raise("lagging", s.Lag, s.describeLag(now), "mend what the producers wait for, or add producers")
	}
	return alerts
}

// HeldInIntake returns how many cases the intake has in a state.
func (d *Deployment) HeldInIntake(ctx context.Context, state inbox.Reason) (int64, error) {
	s, err := d.intakeStatus(ctx, nil)
	switch {
	case s != nil && state == inbox.Early:
		return s.Early, nil
	case s != nil && state == Dead:
		return s.DeadLetters + s.Overflow, nil
	default:
		return 0, err
	}
}
