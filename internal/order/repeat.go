package order

import (
	"cmp"

	"orderflow/internal/event"
)

// Earlier returns the event that an earlier copy of c made. It is an error if
// that event has c's key but other content.
func (o *Order) Earlier(c *Command) (e event.Event, found bool, err error) {
	key := c.Event.Key()
	for i := range o.History {
		earlier := &o.History[i]
		// A refund and the return of an overpayment share their ids. Otherwise a
		// return that is sent again without its paymentId would refund the order.
		sameRefund := c.Action == Refund && earlier.Data.RefundID == key.Ref
		if !sameRefund && (earlier.Type != key.Type || earlier.Key() != key) {
			continue
		}
		first := o.Event(i)
		if field := c.differsFrom(&first, i < o.Trimmed); field != "" {
			conflict := o.conflict("%s was already accepted with a different %s", c.Action, field)
			conflict.Surplus = c.Action == Pay && c.Event.Data.PaymentID != first.Data.PaymentID && c.Event.Data.PaymentID != ""
			return e, false, conflict
		}
		return first, true, nil
	}
	return e, false, nil
}

// differsFrom names a field in which c departs from an earlier event, or returns "".
// A creation must repeat whole, while a later step may leave its optional fields out.
func (c *Command) differsFrom(earlier *event.Event, trimmed bool) string {
	if earlier.Type != c.Event.Type {
		return "paymentId"
	}
	asked := c.Event
	asked.Data.Currency = cmp.Or(asked.Data.Currency, event.DefaultCurrency)
	for place, f := range fields {
		compared := !f.mayDiffer && (c.Action == Create || c.given.has(place))
		dropped := (trimmed && f.personal || earlier.Partial) && f.value.isMissing(earlier)
		if compared && !dropped && !f.value.equal(&asked, earlier) {
			return f.name
		}
	}
	return ""
}
