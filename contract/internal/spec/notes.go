package spec

import "orderflow/internal/event"

// note says of a field what its Go type cannot.
type note struct {
	text string
	rule Rule
	// only lists the events that have the field, unless all do.
	only []event.Type
	// required is for a field that Go leaves out when empty, but that never is.
	required bool
	personal bool
}

var summaries = map[event.Type]string{
	event.OrderCreated:   "An order was placed. This is its first event.",
	event.OrderPaid:      "The order was paid in full.",
	event.OrderShipped:   "One package of the order left the warehouse. There may be several.",
	event.OrderReceived:  "The buyer has the goods.",
	event.OrderCancelled: "The buyer gave up the unpaid order.",
	event.OrderClosed:    "The shop closed the unpaid order, or it was still unpaid at payBy.",
	event.OrderRefunded:  "Some or all of the money went back. There may be several refunds.",
}

var (
	id      = Rule{MinLength: 1, MaxLength: event.MaxIDLength, MaxBytes: event.MaxIDLength}
	orderID = Rule{MinLength: 1, MaxLength: event.MaxIDLength, MaxBytes: event.MaxIDLength, Pattern: `^\S+$`}
	instant = Rule{Format: "date-time", TimeZone: "UTC"}
)

func between(least, most int64) Rule { return Rule{Minimum: &least, Maximum: &most} }

func money(least int64) Rule {
	r := between(least, event.MaxAmount)
	r.Unit, r.Currency = "minor currency units", "data.currency"
	return r
}

func on(types ...event.Type) []event.Type { return types }

// notes returns a note for every field of every event, by path.
func notes(t event.Type) map[string]note {
	return map[string]note{
		"":            {text: summaries[t]},
		"specversion": {text: "The version of CloudEvents.", rule: Rule{Const: "1.0"}},
		"id":          {text: "Identifies the event, and is the same on every copy of it.", rule: id},
		"source":      {text: "/orderflow/ and the environment's name.", rule: Rule{Format: "uri-reference", Pattern: "^/orderflow/.+$"}},
		"type":        {text: "The event's name, which is also the message's tag.", rule: Rule{Const: string(t)}},
		"subject":     {text: "The order's id, which is also the message's key.", rule: orderID},
		"time":        {text: "When the event was accepted, in UTC with milliseconds. Sort by orderseq, not by this.", rule: instant},
		"orderseq": {
			text: "The event's place in its order, from 1 and with no gaps. Only a webhook's body can lack it, for an event that came in the plain form.",
			rule: Rule{Minimum: new(int64(1))}, required: true,
		},
		"dataversion": {
			text: "The version of data. A reader must hold back an event with a higher one than it knows.",
			rule: between(event.Version, event.Version),
		},
		"traceparent": {text: "The W3C Trace Context of the request that made the event."},
		"backfill":    {text: "True for a step taken before Orderflow came. Update state and totals, but send nothing."},

		"data":           {text: "What happened. Ignore fields that you do not know, here and elsewhere."},
		"data.orderId":   {text: "The order's id, the same as subject.", rule: orderID},
		"data.userId":    {text: "The buyer's id.", rule: id, personal: true},
		"data.payAmount": {text: "The whole order's price, in minor units of currency: 19900 is 199.00 CNY.", rule: money(0)},
		"data.currency":  {text: "The ISO 4217 code of every amount of the order.", rule: Rule{Pattern: "^[A-Z]{3}$"}},
		"data.items": {
			text: "The goods ordered or, on OrderShipped, those in this package. An order may have none.",
			rule: Rule{MaxItems: event.MaxItems}, only: on(event.OrderCreated, event.OrderShipped),
		},
		"data.items[]":          {text: "A quantity of one product."},
		"data.items[].sku":      {text: "The product's id.", rule: id},
		"data.items[].quantity": {text: "How many pieces.", rule: between(1, event.MaxQuantity)},
		"data.phone": {
			text: "The buyer's number for SMS. No webhook but the SMS gateway gets it.",
			rule: Rule{Pattern: `^\+?[0-9(][0-9 ().-]{2,30}$`}, only: on(event.OrderCreated), personal: true,
		},
		"data.payBy":     {text: "When the order is closed if it is unpaid, in UTC with milliseconds.", rule: instant, only: on(event.OrderCreated)},
		"data.paymentId": {text: "The shop's id of the payment.", rule: id, only: on(event.OrderPaid)},
		"data.packageId": {text: "Identifies the package within its order.", rule: id, only: on(event.OrderShipped), required: true},
		"data.refundId":  {text: "Identifies the refund within its order.", rule: id, only: on(event.OrderRefunded), required: true},
		"data.amount": {
			text: "This refund alone, in minor units of currency.",
			rule: money(1), only: on(event.OrderRefunded), required: true,
		},
		"data.reason": {
			text: "Free text, which may hold anything that a person wrote.",
			rule: Rule{MaxLength: event.MaxReasonLength}, only: on(event.OrderReceived, event.OrderCancelled, event.OrderClosed), personal: true,
		},
	}
}
