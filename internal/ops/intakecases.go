package ops

import (
	"context"
	"errors"
	"fmt"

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
		c.Cause = err.Error()
		return "left alone", nil
	}
	stillHeld := outcome.Fate == order.Rejected || outcome.Fate == c.offer.Fate()
	if stillHeld {
		c.Cause = outcome.Offer.Cause
	}
	return resultOf(!stillHeld, Retried, "still "+string(outcome.Fate)), err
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
func (d *Deployment) previewInIntake(ctx context.Context, c *Case) (string, error) {
	if c.span != nil {
		return "its messages would be read again", nil
	}
	offers, err := d.intake.Remap(ctx, c.offer)
	if err != nil {
		return "", err
	}
	outcomes, err := intake.NewDryRun(d.orders).Take(ctx, offers)
	switch {
	case err != nil:
		return "", err
	case len(outcomes) == 0:
		return "it would be ignored", nil
	case outcomes[0].Fate == order.Accepted:
		return "it would be accepted as " + string(outcomes[0].Event.Type), nil
	case outcomes[0].Fate == order.Waiting || outcomes[0].Fate == order.Rejected:
		return "", fmt.Errorf("it would still be %s: %s", outcomes[0].Fate, outcomes[0].Offer.Cause)
	default:
		return "it would be passed over as " + string(outcomes[0].Fate), nil
	}
}
