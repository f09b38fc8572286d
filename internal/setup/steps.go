package setup

import (
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/order"
)

// This file works out an order's plain-form steps from the services' records, which hold no
// bodies, payment ids or single amounts, and may each have a step that another lacks.

// format1Types are the events that stored format 1 knew.
var format1Types = event.Types[:slices.Index(event.Types, event.OrderRefunded)+1]

// view is one service's record of the order.
type view struct {
	*format1Record

	// active is false for a service that is switched off.
	active           bool
	hasTask, hasFeed bool
}

// took reports whether the service has gone past the step with a key.
func (v view) took(key event.Key) bool {
	return slices.ContainsFunc(v.Receipts, func(r inbox.Receipt) bool { return r.Key == key && r.Outcome != format1Dismissed })
}

// step is a plain-form step that a service has taken, or has begun to.
type step struct {
	key      event.Key
	id       event.ID
	time     event.Time
	position event.Position
	// message and report are nil unless the message is at hand, and can be read.
	message *event.Message
	report  *order.Report

	data event.Data
	// exact is set once a refund's amount or a package's items are known.
	exact bool
	// deduced is set once the sums of a service that has taken the step have been used for it.
	deduced bool
}

// gatherSteps returns the steps that the history lacks, in the order of the service that has come furthest.
func gatherSteps(o *order.Order, views []view) (steps []*step) {
	inHistory := placesByKey(o)
	find := func(key event.Key) *step {
		i := slices.IndexFunc(steps, func(s *step) bool { return s.key == key })
		if i < 0 {
			return nil
		}
		return steps[i]
	}
	add := func(key event.Key, id event.ID, at event.Time, position event.Position) {
		if _, has := inHistory[key]; !has && find(key) == nil && slices.Contains(format1Types, key.Type) {
			steps = append(steps, &step{key: key, id: id, time: at, position: position})
		}
	}
	slices.SortStableFunc(views, func(a, b view) int { return len(b.Receipts) - len(a.Receipts) })
	for _, v := range views {
		for _, r := range v.Receipts {
			if r.Seq == 0 && r.Outcome != format1Dismissed {
				add(r.Key, r.EventID, r.Time, r.Position)
			}
			if s := find(r.Key); s != nil && v.hasFeed { // retention finds an in-app message by its event's time
				s.time = r.Time
			}
		}
	}
	for _, v := range views {
		for i, w := range v.Waiting {
			// Its call may have been made, and must be made again under the same id.
			begun := i == 0 && w.Seq == 0 && slices.Contains([]inbox.Reason{inbox.Calling, inbox.Retrying, inbox.Parked}, v.Hold.Reason)
			if begun {
				add(w.Key, w.EventID, w.Message.Stored, w.Message.Position)
			}
			if s := find(w.Key); s != nil && w.Seq == 0 && (begun || s.message == nil) {
				s.message = &w.Message
				if begun {
					s.id = w.EventID
				}
			}
		}
	}
	// Where a payment raced a cancellation, the services may each have taken the one that came first. The money counts.
	if _, paid := inHistory[event.Key{Type: event.OrderPaid}]; paid || find(event.Key{Type: event.OrderPaid}) != nil {
		steps = slices.DeleteFunc(steps, func(s *step) bool { return s.key.Type == event.OrderCancelled || s.key.Type == event.OrderClosed })
	}
	return steps
}

// lacked reports whether a service that is switched on is still to get the step.
func (s *step) lacked(views []view) bool {
	return slices.ContainsFunc(views, func(v view) bool { return v.active && !v.took(s.key) })
}

// needsMessage reports whether the records tell too little of the step. A package or a refund
// also needs its message's fingerprint, since a new mapping may give it another id.
func (s *step) needsMessage(views []view) bool {
	itemsUnknown := s.key.Type == event.OrderCreated && !slices.ContainsFunc(views, func(v view) bool { return v.hasTask && v.took(s.key) })
	return s.lacked(views) || s.key.Ref != "" || itemsUnknown
}

// isMadeBy reports whether a message, as format 1 read it, is the step's.
func (s *step) isMadeBy(orderID string, report *order.Report) bool {
	e := &report.Command.Event
	return e.Data.OrderID == orderID && e.Type == s.key.Type && (e.Key() == s.key || e.Source.EventID == string(s.id))
}

// appendSteps adds the steps to the history, and returns the sequence numbers of those that are lacked.
func appendSteps(o *order.Order, steps []*step, views []view) (lacked []int) {
	if len(steps) == 0 || len(o.History) == 0 && steps[0].key.Type != event.OrderCreated {
		return nil
	}
	terms := o.State
	if len(o.History) == 0 {
		describeCreation(steps[0], views)
		terms.Apply(&event.Event{Type: event.OrderCreated, Data: steps[0].data})
	}
	for _, s := range steps {
		s.describe(&terms)
	}
	ordered := event.Counts(o.Items())
	if len(o.History) == 0 {
		ordered = terms.Unshipped
	}
	for _, v := range slices.Backward(views) { // the one with the fewest steps tells most about each
		deduceParts(o, steps, v, ordered)
	}
	for _, s := range steps {
		s.record(o, views)
		if s.lacked(views) {
			lacked = append(lacked, len(o.History))
		}
	}
	return lacked
}

// describeCreation takes the order's terms from its message, or else from the records.
func describeCreation(s *step, views []view) {
	if s.report != nil {
		if c, err := s.report.CommandFor(&order.State{}); err == nil {
			d := c.Event.Data
			s.data = event.Data{UserID: d.UserID, PayAmount: d.PayAmount, Currency: d.Currency, Items: d.Items, Phone: d.Phone}
			s.exact = true
		}
	}
	if state := views[0].Order; state.UserID != "" { // what the services went by stands, whatever the settings say now
		s.data.UserID, s.data.PayAmount, s.data.Currency = state.UserID, state.PayAmount, state.Currency
	}
	for _, v := range views {
		if s.exact || !v.Order.Itemized {
			continue
		}
		// The last view has shipped least.
		s.data.Items, s.exact = event.ItemsOf(v.Order.Unshipped), v.Order.Packages == 0
		if v.hasTask && len(v.task().Items) > 0 {
			s.data.Items, s.exact = nil, true
			for _, line := range v.task().Items {
				s.data.Items = append(s.data.Items, event.Item{SKU: line.SKU, Quantity: line.Quantity})
			}
		}
	}
}

// describe fills in the order's terms, and what format 1 read of the step's message.
func (s *step) describe(terms *order.State) {
	d := &s.data
	d.UserID, d.PayAmount, d.Currency = terms.UserID, terms.PayAmount, terms.Currency
	var read event.Data
	if s.report != nil {
		if c, err := s.report.CommandFor(terms); err == nil {
			read = c.Event.Data
		}
	}
	d.Metadata, d.OccurredAt = read.Metadata, read.OccurredAt
	switch s.key.Type {
	case event.OrderCreated:
	case event.OrderPaid:
		d.PaymentID = read.PaymentID
	case event.OrderShipped:
		d.PackageID, d.Items, s.exact = s.key.Ref, read.Items, len(read.Items) > 0
	case event.OrderRefunded:
		d.RefundID, d.Amount, s.exact = s.key.Ref, read.Amount, read.Amount > 0
	default:
		d.Reason = read.Reason
	}
}

// deduceParts gives the refunds and packages that a service has taken what is missing to its sums.
// Where several are unknown, the last gets it all: the sums are right, and no single part is exact.
func deduceParts(o *order.Order, steps []*step, v view, ordered []event.Count) {
	money, goods := v.Order.Refunded, event.Subtract(ordered, v.Order.Unshipped)
	deduct := func(key event.Key, d *event.Data) {
		if v.took(key) && key.Type == event.OrderRefunded {
			money -= d.Amount
		} else if v.took(key) && key.Type == event.OrderShipped {
			goods = event.Remove(goods, event.Counts(d.Items))
		}
	}
	for i := range o.History {
		deduct(o.History[i].Key(), &o.History[i].Data)
	}
	unknown := map[event.Type][]*step{}
	for _, s := range steps {
		deduct(s.key, &s.data)
		if !s.exact && !s.deduced && v.took(s.key) {
			unknown[s.key.Type], s.deduced = append(unknown[s.key.Type], s), true
		}
	}
	if refunds := unknown[event.OrderRefunded]; len(refunds) > 0 {
		last := refunds[len(refunds)-1]
		last.data.Amount, last.exact = max(0, money), len(refunds) == 1
	}
	if packages := unknown[event.OrderShipped]; len(packages) > 0 {
		last := packages[len(packages)-1]
		last.data.Items, last.exact = event.ItemsOf(goods), len(packages) == 1
	}
}

// record appends the step's event. It is backfill unless a service is still to get it, with its call.
func (s *step) record(o *order.Order, views []view) {
	e := event.Event{ID: s.id, Type: s.key.Type, Time: s.time, Data: s.data, Source: &event.Source{EventID: string(s.id)}}
	e.Backfill = !slices.ContainsFunc(views, func(v view) bool { return !v.took(s.key) })
	if s.message != nil {
		e.Source.Fingerprint = s.message.Fingerprint()
	}
	isPart := e.Type == event.OrderShipped || e.Type == event.OrderRefunded || e.Type == event.OrderCreated
	e.Partial = isPart && !s.exact
	if !s.exact && !s.deduced { // no service has finished it, and its message asks for all that is left
		switch e.Type {
		case event.OrderRefunded:
			e.Data.Amount = o.State.PayAmount - o.State.Refunded
		case event.OrderShipped:
			e.Data.Items = event.ItemsOf(o.State.Unshipped)
		default:
		}
	}
	// Services that read two refunds in different orders had different amounts left for the second.
	e.Data.Amount = min(e.Data.Amount, o.State.PayAmount-o.State.Refunded)
	if e.Time == 0 && len(o.History) > 0 { // retention has cut its receipts down, which it did only to orders with a history
		e.Time = o.History[len(o.History)-1].Time
	}
	o.Record(e)
}
