package order

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"orderflow/internal/event"
)

// These stand in for the id of a package, refund or payment whose message gives none.
const (
	// WholeRef is for one that takes all that is left.
	WholeRef = "all"
	// StandInPrefix begins an id that is derived from the message.
	StandInPrefix  = "plain_"
	unnamedPayment = "unnamed"
)

var (
	errNotCreated = errors.New("the order has not been created")
	errLookalike  = errors.New("it looks like an earlier message, and has no eventId, packageId or refundId to tell whether it is a duplicate")
	errAllItems   = errors.New("items lists the whole order while the amount is a part, so they may not be the refund's; map it in plain_form.messages")
)

// judge decides what becomes of a report now. It does not change the order. The
// event is that of an accepted report, and the error is why one waits or is rejected.
func (o *Order) judge(r *Report) (Fate, event.Event, error) {
	if o.State.Status == None && r.Command.Action != Create {
		return Waiting, event.Event{}, errNotCreated
	}
	c, err := r.CommandFor(&o.State)
	if err != nil {
		return Rejected, event.Event{}, err
	}
	if r.IfAllowed && c.Action == Close && o.State.PayOnDelivery { // such an order has no deadline
		return Ignored, event.Event{}, nil
	}
	o.takeEarlierRef(&c, r.StandIn)
	if o.mayBeOverpayment(r.PaymentID) {
		c.returnOverpayment(r.PaymentID)
	}
	e, repeat, err := o.try(&c)
	if c.Action == Pay && o.isOverpayment(&c, err) {
		e, repeat, err = o.tryAsOverpayment(&c)
	}
	_, conflict := errors.AsType[*ConflictError](err)
	switch {
	case repeat && err != nil:
		return Rejected, e, err
	case repeat && r.Anonymous:
		return Rejected, e, errLookalike
	case repeat:
		return Duplicate, e, nil
	case conflict && o.mayAllowLater(&c):
		return Waiting, e, err
	case conflict && r.IfAllowed:
		return Ignored, e, nil
	case err != nil:
		return Rejected, e, err
	case r.Unmapped && o.refundsAllItemsForAPart(&e):
		return Rejected, e, errAllItems
	case r.IfAllowed && c.Action == Close: // the shop's own timer, which a payment before it beats
		e.Data.PayBy = c.madeAt()
	}
	return Accepted, e, nil
}

// try returns the event that c makes or, if it is a repeat, whether its content is the same.
func (o *Order) try(c *Command) (e event.Event, repeat bool, err error) {
	e, found, err := o.Earlier(c)
	if found || err != nil {
		return e, true, err
	}
	e, err = o.Next(c)
	return e, false, err
}

// takeEarlierRef makes c a repeat of the package or refund that a copy of its message made
// without an id. Otherwise a new mapping that finds an id would apply it again.
func (o *Order) takeEarlierRef(c *Command, standIn string) {
	if standIn == "" {
		return
	}
	for i := range o.History {
		e := &o.History[i]
		if e.Type != c.Event.Type || e.Source == nil {
			continue
		}
		ref := e.Key().Ref
		hadNoID := ref == WholeRef || strings.HasPrefix(ref, StandInPrefix)
		sameEventID := e.Source.EventID != "" && e.Source.EventID == c.Event.Source.EventID
		if ref == standIn || hadNoID && sameEventID {
			c.Event.Data.PackageID, c.Event.Data.RefundID = e.Data.PackageID, e.Data.RefundID
		}
	}
}

// mayBeOverpayment reports whether a payment id is that of an overpayment, or is known not to be the one that paid the order.
func (o *Order) mayBeOverpayment(paymentID string) bool {
	if paymentID == "" {
		return false
	}
	for paid := range o.each(event.OrderPaid) {
		if paid.PaymentID != "" {
			return paid.PaymentID != paymentID
		}
	}
	_, overpaid := o.overpayments()[paymentID]
	return overpaid
}

// returnOverpayment turns a refund into the return of an overpayment, which concerns no goods.
func (c *Command) returnOverpayment(paymentID string) {
	d := &c.Event.Data
	c.Event.Type, d.PaymentID, d.Items, d.Restock = event.OrderOverpaymentReturned, paymentID, nil, false
	c.Given.add(paymentIDField)
}

// isOverpayment reports whether a payment is money that the order cannot take,
// given what the rules have said of it.
func (o *Order) isOverpayment(c *Command, verdict error) bool {
	if o.State.Status == Closed && (verdict != nil || o.sameOverpayment(c) != "") {
		return true
	}
	conflict, ok := errors.AsType[*ConflictError](verdict)
	return ok && conflict.Surplus
}

// sameOverpayment returns the id of an overpayment that may be this payment, or "".
func (o *Order) sameOverpayment(c *Command) string {
	named, ids := c.Event.Data.PaymentID, slices.Sorted(maps.Keys(o.overpayments()))
	switch {
	case slices.Contains(ids, named):
		return named
	case slices.Contains(ids, unnamedPayment):
		return unnamedPayment
	case named == "" && len(ids) > 0:
		return ids[0]
	default:
		return ""
	}
}

func (o *Order) tryAsOverpayment(c *Command) (e event.Event, repeat bool, err error) {
	d := &c.Event.Data
	d.PaymentID = cmp.Or(o.sameOverpayment(c), d.PaymentID, unnamedPayment)
	c.Action, c.Event.Type, d.Amount = Overpay, event.OrderOverpaid, o.State.PayAmount
	if c.Given.has(payAmountField) {
		d.Amount = d.PayAmount
		c.Given.remove(payAmountField)
		c.Given.add(amountField)
	}
	if d.Amount == 0 {
		return e, false, o.conflict("cannot pay this order, and there is no money to give back")
	}
	return o.try(c)
}

// mayAllowLater reports whether another command could make a refused one legal.
func (o *Order) mayAllowLater(c *Command) bool {
	s, d := &o.State, &c.Event.Data
	mayBePaid := s.Status == Created || s.Status == Closed && o.missedPayBy() != 0
	switch c.Event.Type {
	case event.OrderPaid: // an amendment may change the price
		return s.Status == Created && c.Given.has(payAmountField) && d.PayAmount != s.PayAmount
	case event.OrderShipped:
		return mayBePaid
	case event.OrderReceived:
		return mayBePaid || s.Status == Paid || s.Status == Refunded
	case event.OrderRefunded:
		needsPackage := len(d.Items) > 0 && len(s.Unshipped) > 0 && (s.Status == Refunded && d.Amount == 0 || len(d.Returned) > 0)
		return mayBePaid || s.PaymentDue || needsPackage
	case event.OrderOverpaymentReturned:
		_, overpaid := o.overpayments()[d.PaymentID]
		return !overpaid && !o.paidWith(d.PaymentID)
	default:
		return false
	}
}

// refundsAllItemsForAPart finds the mark of a sender that repeats the order's items on every message.
func (o *Order) refundsAllItemsForAPart(e *event.Event) bool {
	d := &e.Data
	return e.Type == event.OrderRefunded && len(d.Items) > 0 && !d.EndsOrder(o.State.Refunded+d.Amount) &&
		sameGoods(event.Counts(d.Items), event.Counts(o.Items()))
}
