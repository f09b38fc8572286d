package order

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"orderflow/internal/event"
)

// Status is how far an order has come.
type Status string

// An order is refunded once all of its money has gone back; a partial refund
// leaves the status as it is.
const (
	None      Status = ""
	Created   Status = "created"
	Paid      Status = "paid"
	Shipped   Status = "shipped"
	Received  Status = "received"
	Cancelled Status = "cancelled"
	Closed    Status = "closed"
	Refunded  Status = "refunded"
)

// MaxParts limits an order's packages, and likewise its refunds.
const MaxParts = 1000

// ErrNotFound is the answer for an order that was never created.
var ErrNotFound = errors.New("there is no such order")

// ConflictError refuses a command that does not fit its order.
type ConflictError struct {
	Status Status
	Reason string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s; the order's status is %s", e.Reason, e.Status)
}

// State is what the rules need to know of an order.
type State struct {
	Status    Status       `cbor:"1,keyasint,omitempty"`
	UserID    string       `cbor:"2,keyasint,omitempty"`
	PayAmount int64        `cbor:"3,keyasint,omitempty"`
	Currency  string       `cbor:"4,keyasint,omitempty"`
	Itemized  bool         `cbor:"5,keyasint,omitempty"`
	Unshipped []event.Item `cbor:"6,keyasint,omitempty"`
	Refunded  int64        `cbor:"7,keyasint,omitempty"`
	Packages  int          `cbor:"8,keyasint,omitempty"`
	Refunds   int          `cbor:"9,keyasint,omitempty"`
}

// Decide returns the complete data of the event that c makes, or why the order
// does not allow c now.
func (s *State) Decide(c Command) (event.Data, error) {
	d := c.Data
	if !slices.Contains(rules[c.Action].from, s.Status) {
		if s.Status == None {
			return d, ErrNotFound
		}
		return d, s.conflict("cannot %s this order", c.Action)
	}
	if c.Action == Create {
		d.Currency = cmp.Or(d.Currency, event.DefaultCurrency)
		return d, nil
	}
	if c.HasPayAmount && d.PayAmount != s.PayAmount {
		return d, s.conflict("payAmount is %d, but the order is for %d", d.PayAmount, s.PayAmount)
	}
	d.UserID, d.PayAmount, d.Currency = s.UserID, s.PayAmount, s.Currency

	var err error
	switch c.Action {
	case Ship:
		d.Items, err = s.pack(d.Items)
	case Refund:
		d.Amount, err = s.refund(d.Amount)
	default:
	}
	return d, err
}

func (s *State) pack(items []event.Item) ([]event.Item, error) {
	if s.Packages >= MaxParts {
		return nil, s.conflict("an order can have at most %d packages", MaxParts)
	}
	if s.Itemized && len(s.Unshipped) == 0 {
		return nil, s.conflict("every item has been shipped")
	}
	if len(items) == 0 {
		return s.Unshipped, nil
	}
	if excess := event.Subtract(items, s.Unshipped); len(excess) > 0 {
		return nil, s.conflict("the package holds %d more of %q than is left to ship", excess[0].Quantity, excess[0].SKU)
	}
	return items, nil
}

func (s *State) refund(amount int64) (int64, error) {
	left := s.PayAmount - s.Refunded
	switch {
	case s.Refunds >= MaxParts:
		return 0, s.conflict("an order can have at most %d refunds", MaxParts)
	case left == 0:
		return 0, s.conflict("nothing is left to refund")
	case amount > left:
		return 0, s.conflict("amount is %d, but only %d is left to refund", amount, left)
	default:
		return cmp.Or(amount, left), nil
	}
}

func (s *State) conflict(format string, args ...any) error {
	return &ConflictError{Status: s.Status, Reason: fmt.Sprintf(format, args...)}
}

// Apply moves the state past an event.
func (s *State) Apply(e event.Event) {
	d := e.Data
	switch e.Type {
	case event.OrderCreated:
		*s = State{
			Status: Created, UserID: d.UserID, PayAmount: d.PayAmount, Currency: d.Currency,
			Itemized: len(d.Items) > 0, Unshipped: d.Items,
		}
	case event.OrderPaid:
		s.Status = Paid
	case event.OrderShipped:
		s.Unshipped = event.Subtract(s.Unshipped, d.Items)
		if s.Packages++; s.Status != Received && s.Status != Refunded { // the plain form can be late
			s.Status = Shipped
		}
	case event.OrderReceived:
		if s.Status != Refunded {
			s.Status = Received
		}
	case event.OrderCancelled:
		s.Status = Cancelled
	case event.OrderClosed:
		s.Status = Closed
	case event.OrderRefunded:
		s.Refunds++
		if s.Refunded += d.Amount; s.Refunded >= s.PayAmount {
			s.Status = Refunded
		}
	}
}
