package order

import "orderflow/internal/event"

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

// State is what most commands need to know of an order. Each service stores a
// copy, so it stays small and holds no metadata. Rarer facts come from the history.
type State struct {
	Status    Status `cbor:"1,keyasint,omitempty"`
	UserID    string `cbor:"2,keyasint,omitempty"`
	PayAmount int64  `cbor:"3,keyasint,omitempty"`
	Currency  string `cbor:"4,keyasint,omitempty"`
	Itemized  bool   `cbor:"5,keyasint,omitempty"`
	// Unshipped is what has been neither shipped nor refunded as an item. See also ToShip.
	Unshipped     []event.Count `cbor:"6,keyasint,omitempty"`
	Refunded      int64         `cbor:"7,keyasint,omitempty"`
	Packages      int           `cbor:"8,keyasint,omitempty"`
	Refunds       int           `cbor:"9,keyasint,omitempty"`
	PayOnDelivery bool          `cbor:"10,keyasint,omitempty"`
	// PaymentDue marks an order with payment on delivery that is neither paid nor called off.
	PaymentDue bool `cbor:"11,keyasint,omitempty"`
}

// ToShip returns the goods that are still to be sent.
func (s *State) ToShip() []event.Count {
	if s.Status == Cancelled || s.Status == Closed || s.Status == Refunded {
		return nil
	}
	return s.Unshipped
}

// Apply moves the state past an event.
func (s *State) Apply(e *event.Event) {
	d := &e.Data
	switch e.Type {
	case event.OrderCreated:
		*s = State{
			Status: Created, UserID: d.UserID, PayAmount: d.PayAmount, Currency: d.Currency,
			Itemized: len(d.Items) > 0, Unshipped: event.Counts(d.Items),
			PayOnDelivery: d.PayOnDelivery, PaymentDue: d.PayOnDelivery,
		}
	case event.OrderAmended:
		s.PayAmount = d.PayAmount
		if len(d.Items) > 0 {
			s.Itemized, s.Unshipped = true, event.Counts(d.Items)
		}
	case event.OrderPaid:
		s.PaymentDue = false
		if s.Status != Shipped && s.Status != Received {
			s.Status = Paid
		}
	case event.OrderShipped:
		s.Packages++
		s.Unshipped = event.Remove(s.Unshipped, event.Counts(d.Items))
		if s.Status != Received && s.Status != Refunded { // a package can be reported after the refund
			s.Status = Shipped
		}
	case event.OrderReceived:
		if s.Status != Refunded {
			s.Status = Received
		}
	case event.OrderCancelled:
		s.Status, s.PaymentDue = Cancelled, false
	case event.OrderClosed:
		s.Status, s.PaymentDue = Closed, false
	case event.OrderRefunded:
		s.applyRefund(d)
	default: // overpayments and the shop's own events change no state
	}
}

func (s *State) applyRefund(d *event.Data) {
	s.Refunds++
	s.Refunded += d.Amount
	s.Unshipped = event.Remove(s.Unshipped, d.Released())
	nothingLeft := s.PayAmount == 0 && s.Packages == 0 && len(s.Unshipped) == 0
	if nothingLeft || d.EndsOrder(s.Refunded) {
		s.Status = Refunded
	}
}
