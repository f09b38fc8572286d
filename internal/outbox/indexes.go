package outbox

import (
	"context"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/store"
)

// statHeldBytes is a field of a shard's intake stats. Each of the others is a fate: it
// counts the offers that have had it or, for those that are held, that have it now.
const statHeldBytes = "held-bytes"

var heldFates = [...]order.Fate{order.Waiting, order.Rejected}

// outline is what the indexes know of an order.
type outline struct {
	status    order.Status
	events    int
	held      [len(heldFates)]holding
	heldBytes int
}

// holding is an order's offers that have one fate.
type holding struct {
	count int
	since event.Time // of the oldest
}

func outlineOf(o *order.Order) outline {
	out := outline{status: o.State.Status, events: len(o.History)}
	for i := range o.Held {
		offer := &o.Held[i]
		h := &out.held[slices.Index(heldFates[:], offer.Fate())]
		if h.count == 0 || offer.Since < h.since {
			h.since = offer.Since
		}
		h.count++
		out.heldBytes += offer.Size()
	}
	return out
}

// reindex keeps the indexes in step with an order that has changed, and returns its new outline.
func reindex(tx *store.Tx, o *order.Order, before outline) outline {
	after := outlineOf(o)
	if after.events > before.events {
		indexDeadline(tx, o, before.status)
		indexOverpayments(tx, o, o.History[before.events:])
	}
	if after.held == before.held && after.heldBytes == before.heldBytes {
		return after
	}
	tx.Add(tx.Shard.IntakeStats(), statHeldBytes, int64(after.heldBytes-before.heldBytes))
	for i, fate := range heldFates {
		tx.Add(tx.Shard.IntakeStats(), string(fate), int64(after.held[i].count-before.held[i].count))
		if after.held[i].count > 0 {
			tx.Index(tx.Shard.Holding(string(fate)), o.ID, after.held[i].since)
		} else if before.held[i].count > 0 {
			tx.Unindex(tx.Shard.Holding(string(fate)), o.ID)
		}
	}
	return after
}

// indexDeadline lists an order with a payBy for as long as it is unpaid. A backfilled
// one is left out, since its payment may be in a part of the backfill that is still to come.
func indexDeadline(tx *store.Tx, o *order.Order, was order.Status) {
	unpaid := o.State.Status == order.Created
	if !unpaid && was != order.Created || o.History[0].Backfill {
		return
	}
	switch payBy := o.PayBy(); {
	case payBy == 0:
	case unpaid:
		tx.Index(tx.Shard.Deadlines(), o.ID, payBy)
	default:
		tx.Unindex(tx.Shard.Deadlines(), o.ID)
	}
}

// indexOverpayments lists an order for as long as its buyer is owed an overpayment.
func indexOverpayments(tx *store.Tx, o *order.Order, added []event.Event) {
	switch {
	case !slices.ContainsFunc(added, changesOwed):
	case o.Owed() > 0:
		tx.IndexEarliest(tx.Shard.Overpaid(), o.ID, tx.Now)
	default:
		tx.Unindex(tx.Shard.Overpaid(), o.ID)
	}
}

func changesOwed(e event.Event) bool {
	return e.Type == event.OrderOverpaid || e.Type == event.OrderOverpaymentReturned
}

// Overpaid counts the orders with an overpayment that has not been returned in full.
func (o *Orders) Overpaid(ctx context.Context) (store.Tally, error) {
	return o.db.Tally(ctx, store.Shard.Overpaid)
}
