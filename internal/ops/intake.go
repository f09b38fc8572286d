package ops

import (
	"context"
	"errors"
	"fmt"

	"orderflow/internal/display"
	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/intake"
	"orderflow/internal/naming"
	"orderflow/internal/order"
	"orderflow/internal/store"
)

// This file shows the intake's commands as cases, and acts on them.

const (
	overflowCause = "there was no room to keep these messages' commands, which wait or are rejected; they are read again from the broker"
	lostCause     = "there was no room to keep these messages' commands, and the broker no longer has them; have the shop send them again"
)

var stateOf = map[order.Fate]inbox.Reason{order.Waiting: inbox.Early, order.Rejected: Dead}

func offerCase(offer *order.Offer) Case {
	return Case{
		Service: naming.Intake, OrderID: offer.OrderID, LetterID: intake.CaseID(offer), State: stateOf[offer.Fate()], Since: offer.Since,
		Cause: offer.Cause, Detail: offer.Detail, Messages: []Message{messageOf(inbox.Waiting{Message: offer.Message})}, offer: offer,
	}
}

func spanCase(span *intake.Span) Case {
	first := Message{Tag: "(overflow)", Position: event.Position{Broker: span.Queue.Broker, Queue: span.Queue.ID, Offset: span.First}}
	c := Case{
		Service: naming.Intake, LetterID: span.ID(), State: Dead, Since: span.Tried,
		Cause: overflowCause, Detail: span.String(), Messages: []Message{first}, span: span,
	}
	if span.Lost {
		c.Cause = lostCause
	}
	return c
}

func (d *Deployment) intakeCases(ctx context.Context, f Filter, visit func([]Case) error) error {
	for _, fate := range []order.Fate{order.Rejected, order.Waiting} {
		if !f.wants(stateOf[fate]) {
			continue
		}
		pages := d.orders.Held(ctx, fate)
		if f.ID != "" {
			pages = func(yield func([]order.Offer, error) bool) { yield(d.intake.Find(ctx, fate, f.ID)) }
		}
		for offers, err := range pages {
			var cases []Case
			for i := range offers {
				if f.fits(offers[i].Cause) {
					cases = append(cases, offerCase(&offers[i]))
				}
			}
			if err == nil && len(cases) > 0 {
				err = visit(cases)
			}
			if err != nil {
				return err
			}
		}
	}
	if !f.wants(Dead) {
		return nil
	}
	for span, err := range d.intake.Spans(ctx) {
		if c := spanCase(&span); err == nil && (f.ID == "" || f.ID == c.LetterID) && f.fits(c.Cause) {
			err = visit([]Case{c})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Case) inIntake() bool { return c.offer != nil || c.span != nil }

// retryInIntake returns the case's Result.
func (d *Deployment) retryInIntake(ctx context.Context, c *Case, by store.Operator) (string, error) {
	if c.span != nil {
		done, err := d.intake.RetrySpan(ctx, *c.span, by)
		return resultOf(done, Retried, "read again, but some messages still have no room or are gone"), err
	}
	outcome, err := d.intake.Retry(ctx, c.offer, by)
	if errors.Is(err, intake.ErrGone) {
		return "still rejected: " + err.Error(), nil
	}
	stillHeld := outcome.Fate == order.Rejected || outcome.Fate == c.offer.Fate()
	return resultOf(!stillHeld, Retried, fmt.Sprintf("still %s: %s", outcome.Fate, outcome.Offer.Cause)), err
}

func (d *Deployment) skipInIntake(ctx context.Context, c *Case, by store.Operator) (result string, err error) {
	var done bool
	if c.span != nil {
		done, err = d.intake.SkipSpan(ctx, *c.span, by)
	} else {
		done, err = d.intake.Skip(c.offer, by)
	}
	return resultOf(done, Skipped, "left alone: it has moved on"), err
}

func resultOf(done bool, success, otherwise string) string {
	if done {
		return success
	}
	return otherwise
}

// handToIntake retries a dead letter that a service made of a foreign message before the intake was on.
func (d *Deployment) handToIntake(ctx context.Context, s *inbox.Store, letter inbox.Buried, by store.Operator) (refusal, err error) {
	fates, err := d.intake.Submit(ctx, []event.Message{letter.Message})
	if err != nil {
		return nil, err
	}
	if fates[0] == order.Overflowed {
		return errors.New("it waits or is rejected, and the intake has no room for that"), nil
	}
	return nil, s.Retried(ctx, letter, by)
}

// previewInIntake says what a retry would do.
func (d *Deployment) previewInIntake(ctx context.Context, c *Case) error {
	if c.span != nil {
		return errors.New("its messages would be read again")
	}
	offers, err := d.intake.Remap(ctx, c.offer)
	if err != nil {
		return err
	}
	outcomes, err := intake.NewDryRun(d.orders).Take(ctx, offers)
	switch {
	case err != nil:
		return err
	case len(outcomes) == 0:
		return errors.New("it would be ignored")
	case outcomes[0].Fate == order.Accepted:
		return fmt.Errorf("it would be accepted as %s", outcomes[0].Event.Type)
	case outcomes[0].Fate == order.Waiting || outcomes[0].Fate == order.Rejected:
		return fmt.Errorf("it would still be %s: %s", outcomes[0].Fate, outcomes[0].Offer.Cause)
	default:
		return fmt.Errorf("it would be passed over as %s", outcomes[0].Fate)
	}
}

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
