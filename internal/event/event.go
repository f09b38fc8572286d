// Package event is the contract between producers and services: what can
// happen to an order, and how that is written on the wire.
package event

import "slices"

// Type names an event. It is also the message's tag.
type Type string

// The events of an order's life.
const (
	OrderCreated   Type = "OrderCreated"
	OrderPaid      Type = "OrderPaid"
	OrderShipped   Type = "OrderShipped"
	OrderReceived  Type = "OrderReceived"
	OrderCancelled Type = "OrderCancelled"
	OrderClosed    Type = "OrderClosed"
	OrderRefunded  Type = "OrderRefunded"
)

// Types lists every event that this build knows. Their places are stored, so
// a new one goes at the end.
var Types = []Type{OrderCreated, OrderPaid, OrderShipped, OrderReceived, OrderCancelled, OrderClosed, OrderRefunded}

// Known reports whether this build knows the type.
func (t Type) Known() bool { return slices.Contains(Types, t) }

// MarshalBinary stores a known type as one byte, which is no printable character.
func (t Type) MarshalBinary() ([]byte, error) {
	if place := slices.Index(Types, t); place >= 0 {
		return []byte{byte(place)}, nil
	}
	return []byte(t), nil
}

// UnmarshalBinary reverses MarshalBinary. The place of a type that only a newer
// build knows is kept as it is, and so written back unchanged.
func (t *Type) UnmarshalBinary(stored []byte) error {
	if len(stored) == 1 && int(stored[0]) < len(Types) {
		*t = Types[stored[0]]
	} else {
		*t = Type(stored)
	}
	return nil
}

// Event is one thing that happened to an order.
//
// The numbers in cbor tags, here and elsewhere, are the stored format: add new
// ones, and never reuse an old one.
type Event struct {
	ID   ID   `cbor:"1,keyasint"`
	Type Type `cbor:"2,keyasint"`
	Time Time `cbor:"3,keyasint"`
	// Seq counts the order's events from 1. The plain form has none, and it is 0.
	Seq         int    `cbor:"4,keyasint,omitempty"`
	Data        Data   `cbor:"5,keyasint,omitempty"`
	TraceParent string `cbor:"6,keyasint,omitempty"`
	// Backfill marks an event from before Orderflow, for which nothing is sent.
	Backfill bool `cbor:"7,keyasint,omitempty"`
}

// Data is an event's payload. The first four fields are set on every event,
// the others on the types named beside them. Amounts are minor units.
type Data struct {
	OrderID   string `json:"orderId"   cbor:"1,keyasint,omitempty"`
	UserID    string `json:"userId"    cbor:"2,keyasint,omitempty"`
	PayAmount int64  `json:"payAmount" cbor:"3,keyasint,omitempty"`
	Currency  string `json:"currency"  cbor:"4,keyasint,omitempty"`

	Items     []Item `json:"items,omitempty"     cbor:"5,keyasint,omitempty"`  // created, shipped
	Phone     string `json:"phone,omitempty"     cbor:"6,keyasint,omitempty"`  // created
	PayBy     Time   `json:"payBy,omitzero"      cbor:"7,keyasint,omitzero"`   // created
	PaymentID string `json:"paymentId,omitempty" cbor:"8,keyasint,omitempty"`  // paid
	PackageID string `json:"packageId,omitempty" cbor:"9,keyasint,omitempty"`  // shipped
	RefundID  string `json:"refundId,omitempty"  cbor:"10,keyasint,omitempty"` // refunded
	Amount    int64  `json:"amount,omitzero"     cbor:"11,keyasint,omitempty"` // refunded
	Reason    string `json:"reason,omitempty"    cbor:"12,keyasint,omitempty"` // received, cancelled, closed
}

// Key identifies an event within its order by what it means. An order is paid
// once, but may have many packages and refunds.
type Key struct {
	_    struct{} `cbor:",toarray"`
	Type Type
	Ref  string
}

// Key returns the event's natural key.
func (e Event) Key() Key {
	key := Key{Type: e.Type}
	switch e.Type {
	case OrderShipped:
		key.Ref = e.Data.PackageID
	case OrderRefunded:
		key.Ref = e.Data.RefundID
	default:
	}
	return key
}
