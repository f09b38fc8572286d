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
			conflict.Surplus = c.Action == Pay && c.namesAnotherPayment(first.Data.PaymentID)
			return e, false, conflict
		}
		return first, true, nil
	}
	return e, false, nil
}

func (c *Command) namesAnotherPayment(paymentID string) bool {
	named := c.Event.Data.PaymentID
	return named != "" && named != paymentID && (paymentID != "" || !c.reported)
}

// differsFrom names a field in which c departs from an earlier event, or returns "".
// A creation must repeat whole, while a later step may leave its optional fields out.
// For a report, any field that either of the two lacks matches.
func (c *Command) differsFrom(earlier *event.Event, trimmed bool) string {
	if earlier.Type != c.Event.Type {
		return "paymentId"
	}
	if c.reported && earlier.Type == event.OrderClosed && earlier.Data.PayBy != 0 {
		return "" // the timer's close, whose reason is not the sender's
	}
	asked := c.Event
	asked.Data.Currency = cmp.Or(asked.Data.Currency, event.DefaultCurrency)
	for place, f := range fields {
		compared := !f.mayDiffer && (c.Action == Create && !c.reported || c.Given.has(place))
		mayBeUnknown := c.reported || earlier.Partial || trimmed && f.personal
		// A part that came in the plain form may have been given the sum of several.
		estimated := earlier.Partial && earlier.Source != nil && (place == amountField || place == itemsField)
		unknown := estimated || mayBeUnknown && f.value.isMissing(earlier)
		if compared && !unknown && !f.value.equal(&asked, earlier) {
			return f.name
		}
	}
	return ""
}
