package order

import "orderflow/internal/event"

// Order is an order with every event that it has had. The zero value is an
// order that does not exist yet.
type Order struct {
	State   State         `cbor:"1,keyasint"`
	History []event.Event `cbor:"2,keyasint"`
	// Trimmed counts the first events of the history that Trim has cut down.
	Trimmed int `cbor:"3,keyasint,omitempty"`
}

// Earlier returns the event that an earlier copy of c made. It is an error if
// that event has c's key but other content.
func (o *Order) Earlier(c Command) (e event.Event, found bool, err error) {
	key := c.Key()
	for i := range o.History {
		if earlier := &o.History[i]; earlier.Type == key.Type && earlier.Key() == key {
			if e = o.Event(i, c.Data.OrderID); i < o.Trimmed { // what is gone cannot differ
				e.Data.Items, e.Data.Phone, e.Data.PaymentID, e.Data.Reason = c.Data.Items, c.Data.Phone, c.Data.PaymentID, c.Data.Reason
			}
			if field := c.differsFrom(e.Data); field != "" {
				return event.Event{}, false, o.State.conflict("%s was already accepted with a different %s", c.Action, field)
			}
			return e, true, nil
		}
	}
	return e, false, nil
}

// Next returns the event that c makes, with no id or time yet. It does not
// change the order.
func (o *Order) Next(c Command) (event.Event, error) {
	data, err := o.State.Decide(c)
	return event.Event{Type: rules[c.Action].event, Seq: len(o.History) + 1, Data: data}, err
}

// Record adds an event that Next returned.
func (o *Order) Record(e event.Event) {
	o.State.Apply(e)
	o.History = append(o.History, e)
}
