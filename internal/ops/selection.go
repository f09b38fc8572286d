package ops

import (
	"context"
	"errors"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/store"
)

// Selection picks events. An empty field fits all.
type Selection struct {
	FromBroker bool
	OrderID    string
	Types      []event.Type
	// From and To bound the events' own times or, from the broker, when it stored them.
	From, To event.Time

	// trimmedToo adds what retention has left of old events.
	trimmedToo bool
}

// picked is an event's message, with its order's id.
type picked struct {
	orderID string
	message event.Message
	// context marks an event that is outside the selection, of an order that is within.
	context bool
}

func (s Selection) covers(at event.Time) bool { return at >= s.From && (s.To == 0 || at < s.To) }

func (s Selection) fits(e event.Event, at event.Time) bool {
	return s.covers(at) && (s.OrderID == "" || s.OrderID == e.Data.OrderID) && (len(s.Types) == 0 || slices.Contains(s.Types, e.Type))
}

// eachPicked hands over the selected events in pages, each order's in sequence
// as far as the source has them so. From the history, a page holds whole orders.
func (d *Deployment) eachPicked(ctx context.Context, s Selection, visit func([]picked) error) error {
	switch {
	case s.FromBroker:
		queues, err := d.queues(ctx)
		for _, queue := range queues {
			if err == nil {
				err = d.pickFromQueue(ctx, s, queue, visit)
			}
		}
		return err
	case s.OrderID != "":
		return d.pickFromHistory(ctx, s, []string{s.OrderID}, visit)
	default: // not by the activity index: under traffic, orders would move out of the span before they are read
		return d.eachOrder(ctx, func(_ store.Shard, ids []string) error { return d.pickFromHistory(ctx, s, ids, visit) })
	}
}

func (d *Deployment) pickFromHistory(ctx context.Context, s Selection, orderIDs []string, visit func([]picked) error) error {
	orders, err := d.orders.Get(ctx, orderIDs...)
	if err != nil {
		return err
	}
	var page []picked
	for _, o := range orders {
		events := o.Whole()
		if s.trimmedToo {
			events = o.Deliverable()
		}
		if !slices.ContainsFunc(events, func(e event.Event) bool { return s.fits(e, e.Time) }) {
			continue
		}
		for _, e := range events {
			message, err := event.Encode(e, d.DB.Env)
			if err != nil {
				return err
			}
			page = append(page, picked{e.Data.OrderID, message, !s.fits(e, e.Time)})
		}
	}
	return visit(page)
}

func (d *Deployment) pickFromQueue(ctx context.Context, s Selection, queue naming.Queue, visit func([]picked) error) error {
	return s.scan(ctx, d.admin, d.group(d.services[0].Service, queue.Topic), queue, func(messages []event.Message) error {
		var page []picked
		for _, m := range messages {
			if e, err := d.decoder.Decode(m); err == nil && s.fits(e.Event, m.Stored) {
				page = append(page, picked{orderID: e.Data.OrderID, message: m})
			}
		}
		return visit(page)
	})
}

var errPastSpan = errors.New("the messages are past the span")

// scan hands over the messages that a queue has stored within the selection's times.
func (s Selection) scan(ctx context.Context, admin *mq.Admin, group string, queue naming.Queue, visit func([]event.Message) error) error {
	first, end, err := admin.Span(ctx, queue, s.From)
	if err != nil {
		return err
	}
	err = admin.Scan(ctx, group, queue, first, end, func(page []event.Message) error {
		if s.To != 0 && page[0].Stored >= s.To {
			return errPastSpan
		}
		return visit(slices.DeleteFunc(page, func(m event.Message) bool { return !s.covers(m.Stored) }))
	})
	if errors.Is(err, errPastSpan) {
		return nil
	}
	return err
}
