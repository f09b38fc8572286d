// Package order holds the rules of an order's life: which commands exist, when
// each is allowed, and which event it makes.
package order

import (
	"fmt"
	"slices"

	"orderflow/internal/event"
)

// Action names a command.
type Action string

// What a shop can do to an order.
const (
	Create   Action = "create"
	Amend    Action = "amend"
	Pay      Action = "pay"
	Ship     Action = "ship"
	Receive  Action = "receive"
	Cancel   Action = "cancel"
	Close    Action = "close"
	Refund   Action = "refund"
	Overpay  Action = "overpay"
	OwnEvent Action = "event"
)

// Actions lists every action.
var Actions = []Action{Create, Amend, Pay, Ship, Receive, Cancel, Close, Refund, Overpay, OwnEvent}

var eventTypes = map[Action]event.Type{
	Create: event.OrderCreated, Amend: event.OrderAmended, Pay: event.OrderPaid, Ship: event.OrderShipped,
	Receive: event.OrderReceived, Cancel: event.OrderCancelled, Close: event.OrderClosed,
	Refund: event.OrderRefunded, Overpay: event.OrderOverpaid,
}

// Command asks for one step in an order's life.
type Command struct {
	Action Action `cbor:"1,keyasint"`
	// Event holds the type of the event that is asked for, and the data that the
	// sender gave. The order supplies the rest.
	Event event.Event `cbor:"2,keyasint"`
	// Arrived is when the command reached the deployment.
	Arrived event.Time `cbor:"3,keyasint,omitzero"`
	// Given holds the fields that have a value.
	Given fieldSet `cbor:"4,keyasint"`

	// null holds the fields that were written as null or as empty text.
	null fieldSet
	// reported marks the command of a Report.
	reported bool
}

// OrderID returns the id of the command's order.
func (c *Command) OrderID() string { return c.Event.Data.OrderID }

// check reports what is wrong with c, whatever its order's state.
func (c *Command) check() error {
	if !slices.Contains(Actions, c.Action) {
		return fieldError("action", fmt.Sprintf("must be one of %v", Actions))
	}
	if err := c.Event.Data.CheckLimits(); err != nil {
		return err
	}
	for place := range fields {
		f := &fields[place]
		required := slices.Contains(f.required, c.Action)
		switch given := c.Given.has(place); {
		case required && !given:
			return fieldError(f.name, "is required")
		case given && !required && !slices.Contains(f.optional, c.Action):
			return fieldError(f.name, "is not a field of "+string(c.Action)+useMetadata)
		case c.null.has(place) && slices.Contains(f.defaultsToAll, c.Action):
			// The sender may have failed to work the value out, and "all" would move money or goods.
			return fieldError(f.name, "is null; leave it out to "+string(c.Action)+" all that is left")
		}
	}
	return c.checkCombination()
}

const useMetadata = "; the shop's own fields go in metadata"

// checkCombination finds values that do not fit the action, or each other.
func (c *Command) checkCombination() error {
	d, hasItems := &c.Event.Data, len(c.Event.Data.Items) > 0
	emptyItems := c.Given.has(itemsField) && !hasItems
	switch action := c.Action; {
	case action == Create && d.PayOnDelivery && d.PayBy != 0:
		return fieldError("payBy", "cannot go with payOnDelivery")
	case action == Amend && emptyItems:
		return fieldError("items", "is empty; leave it out to keep the order's items")
	case action == Amend && !c.Given.has(payAmountField) && !hasItems && d.PayBy == 0:
		return fieldError("payAmount", "is required, unless items or payBy is given")
	case action == Ship && emptyItems:
		return fieldError("items", "is empty; leave it out to ship all that is left")
	case action == Refund && d.PaymentID != "" && (hasItems || d.Restock):
		return fieldError("paymentId", "returns an overpayment, which has no items to take back or restock")
	case action == Refund && c.Given.has(itemsField) && !c.Given.has(amountField):
		return fieldError("amount", "is required with items, and may be 0")
	case action == Refund && !c.Given.has(amountField) && (c.null.has(paymentIDField) || c.null.has(itemsField)):
		return fieldError("amount", "is required where paymentId or items is empty; leave those out to refund all that is left")
	case len(d.Returned) > 0 && len(event.Subtract(d.Returned, event.Counts(d.Items))) > 0:
		return fieldError("returned", "must be a part of items")
	case action == Refund && d.Restock && !hasItems:
		return fieldError("restock", "needs items, to say which goods are back")
	case (action == Overpay || action == Refund && d.PaymentID != "") && c.Given.has(amountField) && d.Amount == 0:
		return fieldError("amount", "must be above 0")
	case action == OwnEvent:
		return event.CheckOwnType(c.Event.Type)
	default:
		return nil
	}
}

func fieldError(field, problem string) error {
	return &event.FieldError{Field: field, Problem: problem}
}

// eventType returns the type of the event that a checked command asks for.
func (c *Command) eventType() event.Type {
	switch {
	case c.Action == OwnEvent:
		return c.Event.Type
	case c.Action == Refund && c.Event.Data.PaymentID != "":
		return event.OrderOverpaymentReturned
	default:
		return eventTypes[c.Action]
	}
}
