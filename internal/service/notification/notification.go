// Package notification tells buyers what has happened to their orders.
package notification

import (
	"cmp"

	"orderflow/internal/event"
	"orderflow/internal/service"
)

// Name is the service's name in settings and groups.
const Name = "notification"

// contact remembers the phone number from an order's creation until its payment.
type contact struct {
	Phone string `cbor:"1,keyasint,omitempty"`
}

// New returns the service. Its webhook, if it has one, is the SMS gateway.
func New(texts *Texts) service.Service {
	return service.New(service.Rules[contact]{OwnCalls: true, Handle: texts.handle})
}

func (t *Texts) handle(c *contact, e event.Event, do *service.Effects) error {
	phone := cmp.Or(e.Data.Phone, c.Phone)
	switch e.Type {
	case event.OrderPaid, event.OrderCancelled, event.OrderClosed:
		c.Phone = "" // no later step needs it
	default:
		c.Phone = phone
	}
	if e.Own() {
		return nil
	}
	text, err := t.render(e)
	if err != nil || text == "" {
		return err
	}
	do.Tell(e.Data.UserID, text)
	if phone != "" && (e.Type == event.OrderCreated || e.Type == event.OrderPaid) {
		do.CallWebhook(map[string]string{"phone": phone, "text": text})
	}
	return nil
}
