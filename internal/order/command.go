// Package order holds the rules of an order's life: which commands exist, when
// each is allowed, and which event it makes.
package order

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"orderflow/internal/event"
)

// Action names a command.
type Action string

// What a shop can do to an order.
const (
	Create  Action = "create"
	Pay     Action = "pay"
	Ship    Action = "ship"
	Receive Action = "receive"
	Cancel  Action = "cancel"
	Close   Action = "close"
	Refund  Action = "refund"
)

// Actions lists every action.
var Actions = []Action{Create, Pay, Ship, Receive, Cancel, Close, Refund}

// rule is one edge of the state machine, with the fields that its command takes.
type rule struct {
	event              event.Type
	from               []Status
	required, optional []string
}

var rules = map[Action]rule{
	Create:  {event.OrderCreated, []Status{None}, []string{"userId", "payAmount"}, []string{"currency", "items", "phone", "payBy"}},
	Pay:     {event.OrderPaid, []Status{Created}, nil, []string{"paymentId", "payAmount"}},
	Ship:    {event.OrderShipped, []Status{Paid, Shipped}, []string{"packageId"}, []string{"items"}},
	Receive: {event.OrderReceived, []Status{Shipped}, nil, []string{"reason"}},
	Cancel:  {event.OrderCancelled, []Status{Created}, nil, []string{"reason"}},
	Close:   {event.OrderClosed, []Status{Created}, nil, []string{"reason"}},
	Refund:  {event.OrderRefunded, []Status{Paid, Shipped, Received}, []string{"refundId"}, []string{"amount"}},
}

// Command asks for one step in an order's life.
type Command struct {
	Action Action
	// Data holds what the sender gave. The order supplies the rest.
	Data event.Data
	// HasPayAmount and HasAmount tell an amount of zero from none.
	HasPayAmount, HasAmount bool
}

// Key returns the natural key of the event that c asks for.
func (c Command) Key() event.Key {
	return event.Event{Type: rules[c.Action].event, Data: c.Data}.Key()
}

// Check reports what is wrong with c, whatever its order's state.
func (c Command) Check() error {
	rule, known := rules[c.Action]
	if !known {
		return &event.FieldError{Field: "action", Problem: fmt.Sprintf("must be one of %v", Actions)}
	}
	if err := c.Data.CheckLimits(); err != nil {
		return err
	}
	for _, f := range c.fields() {
		required := slices.Contains(rule.required, f.name)
		if required && !f.given {
			return &event.FieldError{Field: f.name, Problem: "is required"}
		}
		if f.given && !required && !slices.Contains(rule.optional, f.name) {
			return &event.FieldError{Field: f.name, Problem: "is not a field of " + string(c.Action)}
		}
	}
	// Taking either of these as "all that is left" would move money or goods
	// that nobody asked for.
	if c.HasAmount && c.Data.Amount == 0 {
		return &event.FieldError{Field: "amount", Problem: "must be above 0; leave it out to refund all that is left"}
	}
	if c.Action == Ship && c.Data.Items != nil && len(c.Data.Items) == 0 {
		return &event.FieldError{Field: "items", Problem: "is empty; leave it out to ship all that is left"}
	}
	return nil
}

type field struct {
	name  string
	given bool
}

func (c Command) fields() [11]field {
	d := c.Data
	return [...]field{
		{"userId", d.UserID != ""},
		{"payAmount", c.HasPayAmount},
		{"currency", d.Currency != ""},
		{"items", d.Items != nil},
		{"phone", d.Phone != ""},
		{"payBy", d.PayBy != 0},
		{"paymentId", d.PaymentID != ""},
		{"packageId", d.PackageID != ""},
		{"refundId", d.RefundID != ""},
		{"amount", c.HasAmount},
		{"reason", d.Reason != ""},
	}
}

// differsFrom names a field in which c departs from the earlier event with its
// key, or returns "". A later step may repeat with its optional fields left out.
func (c Command) differsFrom(earlier event.Data) string {
	d, whole := c.Data, c.Action == Create
	switch {
	case whole && d.UserID != earlier.UserID:
		return "userId"
	case c.HasPayAmount && d.PayAmount != earlier.PayAmount:
		return "payAmount"
	case whole && cmp.Or(d.Currency, event.DefaultCurrency) != earlier.Currency:
		return "currency"
	case (whole || d.Items != nil) && !slices.Equal(sorted(d.Items), sorted(earlier.Items)):
		return "items"
	case whole && d.Phone != earlier.Phone:
		return "phone"
	case whole && d.PayBy != earlier.PayBy:
		return "payBy"
	case d.PaymentID != "" && d.PaymentID != earlier.PaymentID:
		return "paymentId"
	case c.HasAmount && d.Amount != earlier.Amount:
		return "amount"
	case d.Reason != "" && d.Reason != earlier.Reason:
		return "reason"
	default:
		return ""
	}
}

func sorted(items []event.Item) []event.Item {
	return slices.SortedFunc(slices.Values(items), func(a, b event.Item) int { return strings.Compare(a.SKU, b.SKU) })
}
