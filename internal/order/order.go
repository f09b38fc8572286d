package order

import "orderflow/internal/event"

// Order is an order with every event that it has had. One with no history does
// not exist yet.
type Order struct {
	// Env and ID say which order this is. They are not stored: whoever reads the order sets them.
	Env string `cbor:"-"`
	ID  string `cbor:"-"`

	State State `cbor:"1,keyasint"`
	// History holds the events, less what follows from the order. Event returns one whole.
	History []event.Event `cbor:"2,keyasint"`
	// Trimmed counts the first events of the history that Trim has cut down.
	Trimmed int `cbor:"3,keyasint,omitempty"`
	// Checkpoint is set if the first events have lost their items, as retention did to them in stored format 1.
	Checkpoint *Checkpoint `cbor:"4,keyasint,omitempty"`
	// Held holds the offers that wait or were rejected. The order need not exist for that.
	Held []Offer `cbor:"5,keyasint,omitempty"`
	// Skipped holds the messages that an operator has given up, so that they stay so if they are read again.
	Skipped []event.Fingerprint `cbor:"6,keyasint,omitempty"`
}

// Empty reports whether there is nothing to store.
func (o *Order) Empty() bool { return len(o.History)+len(o.Held)+len(o.Skipped) == 0 }

// Checkpoint says what was unshipped after an order's first events.
type Checkpoint struct {
	_         struct{} `cbor:",toarray"`
	Events    int
	Unshipped []event.Count
}

// Record adds an event that Next returned.
func (o *Order) Record(e event.Event) {
	o.State.Apply(&e)
	o.History = append(o.History, o.shorten(e))
}

// shorten clears what Event can fill in again.
func (o *Order) shorten(e event.Event) event.Event {
	if e.ID == event.DeriveID(o.Env, o.ID, e.Key()) {
		e.ID = ""
	}
	e.Seq, e.Data.OrderID, e.Data.UserID, e.Data.Currency = 0, "", "", ""
	return e
}

// Event returns the i-th event, with as much of its data as retention has left.
func (o *Order) Event(i int) event.Event {
	e := o.History[i]
	if e.ID == "" {
		e.ID = event.DeriveID(o.Env, o.ID, e.Key())
	}
	e.Seq, e.Data.OrderID, e.Data.UserID, e.Data.Currency = i+1, o.ID, o.State.UserID, o.State.Currency
	return e
}

// Events returns all the events.
func (o *Order) Events() []event.Event {
	events := make([]event.Event, len(o.History))
	for i := range events {
		events[i] = o.Event(i)
	}
	return events
}
