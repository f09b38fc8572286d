package ops

import (
	"context"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/naming"
	"orderflow/internal/store"
)

const brokerPage = 512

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

func (s Selection) fits(e event.Event, at event.Time) bool {
	return at >= s.From && (s.To == 0 || at < s.To) &&
		(s.OrderID == "" || s.OrderID == e.Data.OrderID) && (len(s.Types) == 0 || slices.Contains(s.Types, e.Type))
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
	end, err := d.admin.MaxOffset(ctx, queue)
	if err != nil {
		return err
	}
	offset, err := d.admin.OffsetAt(ctx, queue, s.From)
	for err == nil && offset < end {
		var messages []event.Message
		if messages, err = d.admin.Read(ctx, d.group(d.services[0].Service, queue.Topic), queue, offset, brokerPage); len(messages) == 0 {
			break
		}
		var page []picked
		for _, m := range messages {
			if e, err := d.decoder.Decode(m); err == nil && s.fits(e.Event, m.Stored) {
				page = append(page, picked{orderID: e.Data.OrderID, message: m})
			}
		}
		last := messages[len(messages)-1]
		if offset, err = last.Position.Offset+1, visit(page); s.To != 0 && last.Stored >= s.To {
			break
		}
	}
	return err
}
