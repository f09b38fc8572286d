package order

import (
	"iter"
	"slices"

	"orderflow/internal/event"
)

// This file works out the facts about an order that its State leaves out.

// Items returns the items that were ordered, as last amended.
func (o *Order) Items() []event.Item {
	return o.latestTerms(func(d *event.Data) bool { return len(d.Items) > 0 }).Items
}

// PayBy returns the order's deadline, as last amended, or 0.
func (o *Order) PayBy() event.Time {
	return o.latestTerms(func(d *event.Data) bool { return d.PayBy != 0 }).PayBy
}

// latestTerms returns the data of the last creation or amendment that fits, or none.
func (o *Order) latestTerms(fits func(*event.Data) bool) *event.Data {
	for i := range slices.Backward(o.History) {
		e := &o.History[i]
		if (e.Type == event.OrderCreated || e.Type == event.OrderAmended) && fits(&e.Data) {
			return &e.Data
		}
	}
	return &event.Data{}
}

// each yields the data of the events of one type.
func (o *Order) each(t event.Type) iter.Seq[*event.Data] {
	return func(yield func(*event.Data) bool) {
		for i := range o.History {
			if e := &o.History[i]; e.Type == t && !yield(&e.Data) {
				return
			}
		}
	}
}

// shippedGoods returns what has been shipped and not taken back.
func (o *Order) shippedGoods() []event.Count {
	goods := event.Remove(event.Counts(o.Items()), o.State.Unshipped)
	for refund := range o.each(event.OrderRefunded) {
		goods = event.Remove(goods, event.Counts(refund.Items))
	}
	for cancellation := range o.each(event.OrderCancelled) {
		if cancellation.Restock {
			return nil
		}
	}
	return goods
}

// releasedGoods returns the pieces that were refunded as unshipped and are in no package,
// and those of them whose refund said to restock.
func (o *Order) releasedGoods() (all, toRestock []event.Count) {
	var released, restocked []event.Item
	for refund := range o.each(event.OrderRefunded) {
		pieces := event.ItemsOf(refund.Released())
		released = append(released, pieces...)
		if refund.Restock {
			restocked = append(restocked, pieces...)
		}
	}
	unpacked, toRestock := event.Counts(o.Items()), event.Counts(restocked)
	for shipment := range o.each(event.OrderShipped) {
		unpacked = event.Remove(unpacked, event.Counts(shipment.Items))
		toRestock = event.Remove(toRestock, shipment.Returned)
	}
	return event.Common(event.Counts(released), event.Remove(unpacked, o.State.Unshipped)), toRestock
}

// overpayments returns, for the id of each overpayment, how much of it is not returned yet.
func (o *Order) overpayments() map[string]int64 {
	owed := map[string]int64{}
	for overpaid := range o.each(event.OrderOverpaid) {
		owed[overpaid.PaymentID] = overpaid.Amount
	}
	for returned := range o.each(event.OrderOverpaymentReturned) {
		owed[returned.PaymentID] -= returned.Amount
	}
	return owed
}

// Owed returns how much the buyer has overpaid and not got back.
func (o *Order) Owed() (sum int64) {
	for _, owed := range o.overpayments() {
		sum += owed
	}
	return sum
}

// paidWith reports whether the payment with this id is the one that paid the order.
func (o *Order) paidWith(paymentID string) bool {
	for paid := range o.each(event.OrderPaid) {
		return paid.PaymentID == paymentID
	}
	return false
}

// missedPayBy returns the payBy at which the timer closed the order, or 0.
func (o *Order) missedPayBy() event.Time {
	for closed := range o.each(event.OrderClosed) {
		return closed.PayBy
	}
	return 0
}
