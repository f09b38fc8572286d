package intake

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/naming"
	"orderflow/internal/order"
	"orderflow/internal/outbox"
	"orderflow/internal/store"
)

// CaseID names a held offer for operators: its order, a slash and its fingerprint.
func CaseID(offer *order.Offer) string {
	if offer.OrderID == "" {
		return outbox.HolderOf(offer)
	}
	return offer.OrderID + "/" + offer.Fingerprint.String()
}

var fingerprintSuffix = regexp.MustCompile(`/[0-9a-f]{16}$`)

// OrderOf returns the order that a CaseID names, and any other id as it is.
func OrderOf(id string) string { return fingerprintSuffix.ReplaceAllString(id, "") }

// Find returns the held offers with a fate that an order's id or a CaseID names.
func (in *Intake) Find(ctx context.Context, fate order.Fate, id string) ([]order.Offer, error) {
	offers, err := in.orders.HeldBy(ctx, fate, slices.Compact([]string{id, OrderOf(id)})...)
	return slices.DeleteFunc(offers, func(f order.Offer) bool { return f.OrderID != id && CaseID(&f) != id }), err
}

// Remap returns what a held offer's message means by today's settings. It leaves out the
// message's other orders, unless it was rejected and can be read now.
func (in *Intake) Remap(ctx context.Context, held *order.Offer) ([]order.Offer, error) {
	message := held.Message
	if held.Cut {
		again, err := in.admin.Read(ctx, in.Group(message.Topic), queueOf(&message), message.Position.Offset, 1)
		if err != nil {
			return nil, err
		}
		if len(again) == 0 || again[0].Fingerprint() != held.Fingerprint {
			return nil, ErrGone
		}
		message = again[0]
	}
	offers, err := in.Offers(ctx, message)
	i := slices.IndexFunc(offers, func(f order.Offer) bool { return f.OrderID == held.OrderID })
	if i >= 0 && (held.Report != nil || offers[i].Report == nil) {
		return offers[i : i+1], err
	}
	return offers, err
}

// ErrGone is the answer for a message that was too large to keep whole, and that the broker no longer has.
var ErrGone = errors.New("only the start of its body was kept, and the broker no longer has the message")

// Retry maps a held offer's message again and settles it. It returns the worst outcome.
func (in *Intake) Retry(ctx context.Context, held *order.Offer, by store.Operator) (order.Outcome, error) {
	offers, err := in.Remap(ctx, held)
	if err != nil {
		return order.Outcome{}, err
	}
	outcomes, err := in.orders.Offer(offers, nil)
	if err != nil {
		return order.Outcome{}, err
	}
	worst, replaced := order.Outcome{Fate: order.Ignored}, false
	for _, outcome := range outcomes {
		replaced = replaced || outbox.HolderOf(&outcome.Offer) == outbox.HolderOf(held)
		if worse(worst.Fate, outcome.Fate) != worst.Fate {
			worst = outcome
		}
	}
	action := actionOn(held, by.Did(store.Retry))
	switch {
	case !replaced: // it is ignored now, or turns out to be another order's
		_, err = in.orders.Drop(held, action)
	case worst.Fate != held.Fate():
		err = in.db.Record(ctx, action)
	}
	return worst, err
}

// Skip removes a held offer, unless its fate has changed. Its bytes, less any metadata, stay in the audit log.
func (in *Intake) Skip(held *order.Offer, by store.Operator) (done bool, err error) {
	action := actionOn(held, by.Did(store.Skip))
	action.Body = held.Message.Body
	return in.orders.Drop(held, action)
}

func actionOn(held *order.Offer, action store.Action) store.Action {
	action.Service, action.OrderID, action.Subject = naming.Intake, held.OrderID, CaseID(held)
	return action
}

func queueOf(m *event.Message) naming.Queue {
	return naming.Queue{Topic: m.Topic, Broker: m.Position.Broker, ID: m.Position.Queue}
}
