package order

import (
	"cmp"

	"orderflow/internal/event"
)

// Complete fills in a plain-form event from the order's state, as if it had
// been a command. If the order does not allow it now, the error is ErrNotFound
// or a *ConflictError; any other means that it never will.
func (s *State) Complete(r event.Received) (event.Data, error) {
	c := Command{Data: r.Data}
	for action, rule := range rules {
		if rule.event == r.Type {
			c.Action = action
		}
	}
	if s.Status == None && c.Action != Create {
		return c.Data, ErrNotFound
	}
	currency := cmp.Or(s.Currency, r.Data.Currency)
	if r.Data.Currency != "" && r.Data.Currency != currency {
		return c.Data, &event.FieldError{Field: "currency", Problem: "differs from the order's"}
	}
	payAmount, amount, err := r.Plain.Amounts(currency)
	if err != nil {
		return c.Data, err
	}
	// Senders repeat these on any event, where a command would not take them.
	if c.Action != Create {
		c.Data.Currency = ""
	}
	// On a refund with no amount, a payAmount that differs may be meant as one.
	if payAmount != nil && (c.Action == Create || c.Action == Pay) {
		c.Data.PayAmount, c.HasPayAmount = *payAmount, true
	} else if payAmount != nil && c.Action == Refund && amount == nil && *payAmount != s.PayAmount {
		return c.Data, &event.FieldError{Field: "amount", Problem: "is missing, and payAmount is not the order's"}
	}
	if amount != nil {
		c.Data.Amount, c.HasAmount = *amount, true
	}
	if err := c.Check(); err != nil {
		return c.Data, err
	}
	if c.Action == Pay && c.HasPayAmount && c.Data.PayAmount != s.PayAmount {
		return c.Data, &event.FieldError{Field: "payAmount", Problem: "differs from the order's"}
	}
	return s.asItWas(c).Decide(c)
}

// asItWas returns the state in which a plain-form step must have been taken. It
// reports a fact, which may have been overtaken on its way, or be more exact than
// what was said of the order before.
func (s *State) asItWas(c Command) *State {
	was := *s
	overtaken := s.Status == Received || s.Status == Refunded
	switch {
	case c.Action == Receive && s.Status == Refunded && s.Packages > 0:
		was.Status = Shipped
	case c.Action == Ship:
		if overtaken {
			was.Status = Shipped
		}
		if !s.Itemized {
			was.Unshipped = c.Data.Items
		}
		// An earlier package that listed no items was taken to hold them all.
		was.Itemized = s.Itemized && len(c.Data.Items) > 0
	}
	return &was
}
