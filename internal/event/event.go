// Package event is the contract between producers and services: what can
// happen to an order, and how that is written on the wire.
package event

// Event is one thing that happened to an order.
//
// The numbers in cbor tags, here and elsewhere, are the stored format: add new
// ones, and never reuse an old one.
type Event struct {
	ID   ID   `cbor:"1,keyasint,omitzero"`
	Type Type `cbor:"2,keyasint"`
	Time Time `cbor:"3,keyasint"`
	// Seq counts the order's events from 1.
	Seq         int    `cbor:"4,keyasint,omitempty"`
	Data        Data   `cbor:"5,keyasint,omitempty"`
	TraceParent string `cbor:"6,keyasint,omitempty"`
	// Backfill marks an event from before Orderflow, for which nothing is sent.
	Backfill bool `cbor:"7,keyasint,omitempty"`
	// Partial marks an event in the history whose details stored format 1 did not keep.
	Partial bool `cbor:"8,keyasint,omitempty"`
	// Source is set in the history if the event was made from a foreign message. It is not published.
	Source *Source `cbor:"9,keyasint,omitempty"`
}

// Source is what the history keeps of the foreign message that made an event.
type Source struct {
	// Fingerprint identifies the message, so that it is known again under any mapping.
	// An event from stored format 1 has none unless the migration has read its message.
	Fingerprint Fingerprint `cbor:"1,keyasint,omitempty"`
	// EventID is the id that the sender gave it, if any.
	EventID string `cbor:"3,keyasint,omitempty"`
	// Unread holds the message's fields that were neither mapped nor forwarded.
	Unread Metadata `cbor:"4,keyasint,omitempty"`
}

// WithoutUnread returns a copy that lacks the unread fields, since a source may be shared. It is nil for nil.
func (s *Source) WithoutUnread() *Source {
	if s == nil {
		return nil
	}
	return &Source{Fingerprint: s.Fingerprint, EventID: s.EventID}
}

// Data is an event's payload. Amounts are minor units. docs/events.md says which
// events have which fields.
type Data struct {
	// These describe the order, and are on each of its events.
	OrderID       string `json:"orderId"                cbor:"1,keyasint,omitempty"`
	UserID        string `json:"userId"                 cbor:"2,keyasint,omitempty"`
	PayAmount     int64  `json:"payAmount"              cbor:"3,keyasint,omitempty"`
	Currency      string `json:"currency"               cbor:"4,keyasint,omitempty"`
	PayOnDelivery bool   `json:"payOnDelivery,omitzero" cbor:"13,keyasint,omitempty"`

	Items     []Item `json:"items,omitempty"    cbor:"14,keyasint,omitempty"`
	Phone     string `json:"phone,omitzero"     cbor:"6,keyasint,omitempty"`
	PayBy     Time   `json:"payBy,omitzero"     cbor:"7,keyasint,omitzero"`
	PaymentID string `json:"paymentId,omitzero" cbor:"8,keyasint,omitempty"`
	PackageID string `json:"packageId,omitzero" cbor:"9,keyasint,omitempty"`
	RefundID  string `json:"refundId,omitzero"  cbor:"10,keyasint,omitempty"`
	AmendID   string `json:"amendId,omitzero"   cbor:"15,keyasint,omitempty"`
	// Ref is the id of one of the shop's own events. No other event has it.
	Ref    string `json:"ref,omitzero"    cbor:"16,keyasint,omitempty"`
	Amount int64  `json:"amount,omitzero" cbor:"11,keyasint,omitempty"`
	Reason string `json:"reason,omitzero" cbor:"12,keyasint,omitempty"`
	// Returned lists the goods that a refund or a cancellation takes back after they
	// were shipped. Restock says that they can be sold again.
	Returned []Count `json:"returned,omitempty" cbor:"17,keyasint,omitempty"`
	Restock  bool    `json:"restock,omitzero"   cbor:"18,keyasint,omitempty"`
	// Emptied marks the refund that takes the last item off an order which has shipped nothing.
	Emptied bool `json:"emptied,omitzero" cbor:"21,keyasint,omitempty"`

	// Any event may have these, if its command did.
	OccurredAt Time     `json:"occurredAt,omitzero" cbor:"19,keyasint,omitzero"`
	Metadata   Metadata `json:"metadata,omitzero"   cbor:"20,keyasint,omitempty"`
}

// Own reports whether e is one of the shop's own events, which take a place in
// the order's sequence and change no state.
func (e Event) Own() bool { return e.Data.Ref != "" }

// Released returns the goods that a refund takes off the order before they were shipped.
func (d *Data) Released() []Count { return Subtract(Counts(d.Items), d.Returned) }

// EndsOrder reports whether a refund calls off the rest of its order, given the sum
// of the order's refunds with this one. That is when all the money is back. A free
// order never has any to give back, so there a refund of items concerns those alone.
func (d *Data) EndsOrder(refunded int64) bool {
	if d.PayAmount == 0 {
		return len(d.Items) == 0
	}
	return refunded >= d.PayAmount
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
	key := Key{Type: e.Type, Ref: e.Data.Ref}
	switch e.Type {
	case OrderAmended:
		key.Ref = e.Data.AmendID
	case OrderShipped:
		key.Ref = e.Data.PackageID
	case OrderRefunded, OrderOverpaymentReturned:
		key.Ref = e.Data.RefundID
	case OrderOverpaid:
		key.Ref = e.Data.PaymentID
	default:
	}
	return key
}
