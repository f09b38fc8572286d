package order

import (
	"cmp"
	"errors"
	"fmt"

	"orderflow/internal/event"
)

const (
	// MaxParts limits an order's packages, and likewise its refunds, amendments,
	// overpayments, returns of those, and events of the shop's own.
	MaxParts = 1000
	// MaxOrderMetadata limits the bytes of metadata in all of an order's events together.
	MaxOrderMetadata = 4 << 20
)

// ErrNotFound is the answer for an order that was never created.
var ErrNotFound = errors.New("there is no such order")

// ConflictError refuses a command that does not fit its order.
type ConflictError struct {
	Status Status
	Reason string
	// Surplus marks a payment that the order has no use for, and so is an overpayment.
	Surplus bool
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s; the order's status is %s", e.Reason, e.Status)
}

func (o *Order) conflict(format string, args ...any) *ConflictError {
	return &ConflictError{Status: o.State.Status, Reason: fmt.Sprintf(format, args...)}
}

// Next returns the event that c makes, with no time yet, or why the order does
// not allow c now. It does not change the order.
func (o *Order) Next(c *Command) (event.Event, error) {
	e := c.Event
	// This is checked here, after the search for a repeat, because stored orders may have any three letters.
	if c.Action == Create && e.Data.Currency != "" {
		if err := event.CheckCurrency(e.Data.Currency); err != nil {
			return e, err
		}
	}
	err := cmp.Or(o.decide(c, &e.Data), o.checkRoom(&e))
	e.ID, e.Seq = event.DeriveID(o.Env, o.ID, e.Key()), len(o.History)+1
	return e, err
}

// decide completes the data of c's event from the order.
func (o *Order) decide(c *Command, d *event.Data) error {
	s := &o.State
	switch {
	case c.Action == Create && s.Status == None:
		d.Currency = cmp.Or(d.Currency, event.DefaultCurrency)
		return nil
	case s.Status == None:
		return ErrNotFound
	case c.Given.has(amountField) && d.Amount == 0 && len(d.Items) == 0 && s.PayAmount > 0:
		return fieldError("amount", "must be above 0, unless items are refunded; leave it out to refund all that is left")
	case !o.allows(c):
		conflict := o.conflict("cannot %s this order", c.Action)
		conflict.Surplus = c.Action == Pay
		return conflict
	}
	d.UserID, d.Currency, d.PayOnDelivery = s.UserID, s.Currency, s.PayOnDelivery
	if !c.Given.has(payAmountField) {
		d.PayAmount = s.PayAmount
	}
	switch c.Event.Type {
	case event.OrderAmended:
		return o.amend(d)
	case event.OrderPaid:
		return o.pay(d, c.madeAt())
	case event.OrderShipped:
		return o.ship(d, c.reported)
	case event.OrderCancelled:
		d.Returned = o.shippedGoods()
	case event.OrderClosed:
		return o.close(d)
	case event.OrderRefunded:
		return o.refund(d, c.Given)
	case event.OrderOverpaid:
		return o.overpay(d)
	case event.OrderOverpaymentReturned:
		return o.returnOverpayment(d)
	default:
	}
	return nil
}

// allows is the state machine, for an order that exists.
func (o *Order) allows(c *Command) bool {
	status, due := o.State.Status, o.State.PaymentDue
	underWay := status == Paid || status == Shipped || status == Received
	// Senders do not keep order, so a package or receipt may be reported after the refund that followed it.
	overtaken := c.reported && status == Refunded
	switch c.Event.Type {
	case event.OrderCreated:
		return false
	case event.OrderAmended, event.OrderClosed:
		return status == Created
	case event.OrderPaid:
		return status == Created || due || status == Closed && o.missedPayBy() != 0
	case event.OrderShipped:
		return underWay || due || overtaken
	case event.OrderReceived:
		return status == Shipped || overtaken && o.State.Packages > 0
	case event.OrderCancelled:
		return status == Created || due
	case event.OrderRefunded: // goods often come back after the order is over
		over := status == Refunded || status == Cancelled && o.State.Packages > 0
		return underWay && !due || over && len(c.Event.Data.Items) > 0
	default:
		return true
	}
}

// checkRoom keeps an order's record from growing without bound.
func (o *Order) checkRoom(e *event.Event) error {
	alike, metadata := 0, 0
	for i := range o.History {
		earlier := &o.History[i]
		if earlier.Type == e.Type || earlier.Data.Ref != "" && e.Data.Ref != "" {
			alike++
		}
		metadata += earlier.Data.MetadataSize()
	}
	switch {
	case alike >= MaxParts:
		return o.conflict("an order can have at most %d events of this kind", MaxParts)
	case metadata+e.Data.MetadataSize() > MaxOrderMetadata:
		return o.conflict("all of an order's metadata can be at most %d bytes, and it has %d", MaxOrderMetadata, metadata)
	default:
		return nil
	}
}
