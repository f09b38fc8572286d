package order

import (
	"cmp"
	"slices"

	"orderflow/internal/event"
)

// Complete fills in a plain-form event from the order's state, as if it had
// been a command. If the order does not allow it now, the error is ErrNotFound
// or a *ConflictError; any other means that it never will.
func (s *State) Complete(r event.Received) (event.Data, error) {
	c, err := s.commandOf(r)
	if err != nil {
		return r.Data, err
	}
	was, d := Order{State: s.asItWas(&c)}, c.Event.Data
	err = was.decide(&c, &d)
	return d, err
}

func (s *State) commandOf(r event.Received) (Command, error) {
	c := Command{Event: event.Event{Data: r.Data}}
	d := &c.Event.Data
	for action, eventType := range eventTypes {
		if eventType == r.Type {
			c.Action = action
		}
	}
	if s.Status == None && c.Action != Create {
		return c, ErrNotFound
	}
	currency := cmp.Or(s.Currency, d.Currency)
	if d.Currency != "" && d.Currency != currency {
		return c, fieldError("currency", "differs from the order's")
	}
	payAmount, amount, err := r.Plain.Amounts(currency)
	if err != nil {
		return c, err
	}
	// Senders repeat these on any event, where a command would not take them.
	if c.Action != Create {
		d.Currency = ""
	}
	for place, f := range fields {
		if !f.value.equal(&c.Event, &event.Event{}) {
			c.given.add(place)
		}
	}
	// On a refund with no amount, a payAmount that differs may be meant as one.
	if payAmount != nil && (c.Action == Create || c.Action == Pay) {
		d.PayAmount = *payAmount
		c.given.add(payAmountField)
	} else if payAmount != nil && c.Action == Refund && amount == nil && *payAmount != s.PayAmount {
		return c, fieldError("amount", "is missing, and payAmount is not the order's")
	}
	if amount != nil {
		d.Amount = *amount
		c.given.add(amountField)
	}
	if err := c.check(); err != nil {
		return c, err
	}
	if c.Action == Pay && payAmount != nil && *payAmount != s.PayAmount {
		return c, fieldError("payAmount", "differs from the order's")
	}
	c.Event.Type = r.Type
	return c, nil
}

// asItWas returns the state in which a plain-form step must have been taken. It
// reports a fact, which may have been overtaken on its way, or be more exact than
// what was said of the order before.
func (s *State) asItWas(c *Command) State {
	was, items := *s, c.Event.Data.Items
	switch {
	case c.Action == Receive && s.Status == Refunded && s.Packages > 0:
		was.Status = Shipped
	case c.Action == Ship:
		if s.Status == Refunded {
			was.Status = Shipped
		}
		if !s.Itemized {
			was.Unshipped = event.Counts(items)
		}
		// An earlier package that listed no items was taken to hold them all.
		was.Itemized = s.Itemized && len(items) > 0
	}
	return was
}

// AsOfPlain is AsOf for a plain-form event, which no history holds. The state is
// the one that the service had before the event.
func (o *Order) AsOfPlain(before State, e event.Event) event.Snapshot {
	then := Order{State: before, History: o.History}
	then.State.Unshipped = slices.Clone(before.Unshipped)
	then.State.Apply(&e)
	snapshot := then.Snapshot()
	if snapshot.Items == nil && then.State.Packages == 0 {
		snapshot.Items = event.ItemsOf(then.State.Unshipped)
	}
	return snapshot
}
