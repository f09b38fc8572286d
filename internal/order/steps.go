package order

import (
	"cmp"
	"slices"

	"orderflow/internal/event"
)

// Each method here checks one kind of step that the order's status allows, and
// fills in what the sender left to the order.

func (o *Order) amend(d *event.Data) error {
	if d.PayBy != 0 && o.State.PayOnDelivery {
		return o.conflict("an order with payOnDelivery takes no payBy")
	}
	for earlier := range o.each(event.OrderAmended) {
		if d.OccurredAt != 0 && d.OccurredAt < earlier.OccurredAt {
			return o.conflict("occurredAt is before that of the amendment %q, which this one would undo", earlier.AmendID)
		}
	}
	return nil
}

func (o *Order) pay(d *event.Data, madeAt event.Time) error {
	if d.PayAmount != o.State.PayAmount {
		return o.conflict("payAmount is %d, but the order is for %d", d.PayAmount, o.State.PayAmount)
	}
	if _, overpaid := o.overpayments()[d.PaymentID]; overpaid {
		return o.conflict("this paymentId is on record as an overpayment")
	}
	if o.State.Status != Closed {
		return nil
	}
	if madeAt == 0 || madeAt > o.missedPayBy() {
		conflict := o.conflict("the order was closed at its payBy, %s, and the payment has no occurredAt up to then", o.missedPayBy())
		conflict.Surplus = true
		return conflict
	}
	// The notification service dropped the number at the close, and now needs it for the SMS.
	d.Phone = o.History[0].Data.Phone
	return nil
}

func (o *Order) ship(d *event.Data, reported bool) error {
	s := &o.State
	switch {
	case s.Packages >= MaxParts:
		return o.conflict("an order can have at most %d packages", MaxParts)
	case reported:
		return o.shipAsReported(d)
	case s.Itemized && len(s.Unshipped) == 0:
		return o.conflict("every item has been shipped or refunded")
	case len(d.Items) == 0:
		d.Items = event.ItemsOf(s.Unshipped)
		return nil
	default:
		return o.refuseExcess(event.Remove(event.Counts(d.Items), s.Unshipped))
	}
}

func (o *Order) refuseExcess(excess []event.Count) error {
	if len(excess) > 0 {
		return o.conflict("the package holds %d more of %q than is left to ship", excess[0].Quantity, excess[0].SKU)
	}
	return nil
}

// shipAsReported takes a package that has already left. It may hold pieces which a
// refund that overtook it has released, and list the items of an order that listed none.
func (o *Order) shipAsReported(d *event.Data) error {
	s := &o.State
	switch {
	case !s.Itemized:
		return nil
	case len(d.Items) == 0 && len(s.Unshipped) == 0 && s.Packages == 0:
		d.Items = event.ItemsOf(event.Counts(o.Items()))
	case len(d.Items) == 0:
		d.Items = event.ItemsOf(s.Unshipped)
	}
	beyond := event.Remove(event.Counts(d.Items), s.Unshipped)
	if len(beyond) == 0 {
		return nil
	}
	released, toRestock := o.releasedGoods()
	d.Returned = event.Common(beyond, toRestock)
	d.Restock = len(d.Returned) > 0
	return o.refuseExcess(event.Remove(beyond, released))
}

// OverdueReason is the reason of an order that the timer has closed.
const OverdueReason = "unpaid at payBy"

// CloseIfOverdue returns the timer's command, which closes an order only if its
// payBy is no later than the cutoff. An amendment may have moved that meanwhile.
func CloseIfOverdue(orderID string, cutoff event.Time) Command {
	return Command{Action: Close, Event: event.Event{
		Type: event.OrderClosed, Data: event.Data{OrderID: orderID, PayBy: cutoff, Reason: OverdueReason},
	}}
}

func (o *Order) close(d *event.Data) error {
	cutoff := d.PayBy
	if cutoff == 0 {
		return nil // the shop's own close
	}
	d.PayBy = o.PayBy()
	if d.PayBy == 0 || d.PayBy > cutoff {
		return o.conflict("the order is not overdue")
	}
	return nil
}

func (o *Order) refund(d *event.Data, given fieldSet) error {
	s := &o.State
	left := s.PayAmount - s.Refunded
	if s.Status == Cancelled {
		left = 0 // it was never paid
	}
	switch {
	case s.Refunds >= MaxParts:
		return o.conflict("an order can have at most %d refunds", MaxParts)
	case d.Amount > left:
		return o.conflict("amount is %d, but only %d is left to refund", d.Amount, left)
	case !given.has(amountField):
		d.Amount = left
	}
	if len(d.Items) == 0 {
		return nil
	}
	refunded := event.Counts(d.Items)
	if !given.has(returnedField) { // pieces that have not left the warehouse are refunded first
		d.Returned = event.Subtract(refunded, s.ToShip())
	}
	excess := slices.Concat(event.Subtract(d.Returned, o.shippedGoods()), event.Subtract(d.Released(), s.ToShip()))
	if len(excess) > 0 {
		return o.conflict("the refund names %d more of %q than the order has left", excess[0].Quantity, excess[0].SKU)
	}
	d.Emptied = s.Packages == 0 && len(event.Subtract(s.Unshipped, refunded)) == 0
	return nil
}

func (o *Order) overpay(d *event.Data) error {
	if o.paidWith(d.PaymentID) {
		return o.conflict("this paymentId is the one that paid the order")
	}
	return nil
}

func (o *Order) returnOverpayment(d *event.Data) error {
	owed, overpaid := o.overpayments()[d.PaymentID]
	switch {
	case !overpaid:
		return o.conflict("this paymentId is not one of the order's overpayments; leave it out to refund the order itself")
	case owed == 0:
		return o.conflict("this overpayment has been returned in full")
	case d.Amount > owed:
		return o.conflict("amount is %d, but only %d of this overpayment is left to return", d.Amount, owed)
	}
	d.Amount = cmp.Or(d.Amount, owed)
	return nil
}
