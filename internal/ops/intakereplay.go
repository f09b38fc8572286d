package ops

import (
	"context"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/intake"
	"orderflow/internal/naming"
	"orderflow/internal/order"
)

// replayForeign offers the selected foreign messages again. Those that were taken before are duplicates.
func (d *Deployment) replayForeign(ctx context.Context, r Replay, messagesSeen *int) (ReplayedService, error) {
	counts, preview := ReplayedService{Name: naming.Intake}, intake.NewDryRun(d.orders)
	queues, err := d.intake.Queues(ctx)
	if err != nil {
		return counts, err
	}
	replayPage := func(page []event.Message) error {
		messages, offers, err := d.selectForeign(ctx, r.Selection, page)
		if err != nil || len(messages) == 0 {
			return err
		}
		*messagesSeen += len(messages)
		r.Progress(len(messages))
		outcomes, err := preview.Take(ctx, offers)
		for _, outcome := range outcomes {
			counts.add(outcome.Fate)
		}
		if err != nil || !r.Apply {
			return err
		}
		return d.intake.Receive(ctx, messages)
	}
	for _, queue := range queues {
		if err := r.scan(ctx, d.admin, d.intake.Group(queue.Topic), queue, replayPage); err != nil {
			return counts, err
		}
	}
	for range preview.Waiting() {
		counts.Blocked++
	}
	return counts, nil
}

// add leaves out an offer that waits, since it may have another outcome yet.
func (s *ReplayedService) add(fate order.Fate) {
	switch fate {
	case order.Accepted:
		s.Apply++
	case order.Duplicate, order.Ignored:
		s.Duplicate++
	case order.Rejected:
		s.Blocked++
	default:
	}
}

// selectForeign returns the foreign messages that fit a selection, and their offers.
func (d *Deployment) selectForeign(ctx context.Context, s Selection, page []event.Message) (messages []event.Message, offers []order.Offer, err error) {
	fits := func(offer order.Offer) bool {
		e := event.Event{Type: event.TypeOfTag(offer.Message.Tag), Data: event.Data{OrderID: offer.OrderID}}
		if offer.Report != nil {
			e.Type = offer.Report.Command.Event.Type
		}
		return s.fits(e, offer.Message.Stored)
	}
	for _, m := range page {
		if !m.Foreign() {
			continue
		}
		made, err := d.intake.Offers(ctx, m)
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(made, fits) {
			messages, offers = append(messages, m), append(offers, made...)
		}
	}
	return messages, offers, nil
}
