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
	event.OrderAmended:   "The unpaid order's price, items or payBy changed. There may be several amendments.",
	event.OrderPaid:      "The order was paid in full. With payOnDelivery this may follow shipping and receipt, and it undoes a close at payBy.",
	event.OrderShipped:   "One package of the order left the warehouse. There may be several, also after OrderReceived.",
	event.OrderReceived:  "The buyer has the goods that have been shipped.",
	event.OrderCancelled: "The buyer gave up the unpaid order. With payOnDelivery this may follow shipping and receipt.",
	event.OrderClosed:    "The shop closed the unpaid order, or it was still unpaid at payBy.",
	event.OrderRefunded:  "Some or all of the money or the items went back. There may be several refunds.",
	event.OrderOverpaid:  "The buyer paid money that the order cannot take, and is owed it. The order stays as it is.",

	event.OrderOverpaymentReturned: "Some or all of an overpayment went back. The order stays as it is.",
	OwnEvent:                       "One of the shop's own events. It has a place in the order's sequence, and changes no state.",
}

var (
	id       = Rule{MinLength: 1, MaxLength: event.MaxIDLength, MaxBytes: event.MaxIDLength}
	orderID  = Rule{MinLength: 1, MaxLength: event.MaxIDLength, MaxBytes: event.MaxIDLength, Pattern: `^\S+$`}
	instant  = Rule{Format: "date-time", TimeZone: "UTC"}
	metadata = Rule{MaxJSONBytes: event.MaxMetadataSize, MaxDepth: event.MaxMetadataDepth}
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
	name, leastAmount := Rule{Const: string(t)}, int64(1)
	switch t {
	case OwnEvent:
		name = Rule{Pattern: event.OwnTypePattern}
	case event.OrderRefunded:
		leastAmount = 0
	default:
	}
	return map[string]note{
		"":            {text: summaries[t]},
		"specversion": {text: "The version of CloudEvents.", rule: Rule{Const: "1.0"}},
		"id":          {text: "Identifies the event. It is the same on every copy, and if the command is sent again after a loss.", rule: id},
		"source":      {text: "/orderflow/ and the environment's name.", rule: Rule{Format: "uri-reference", Pattern: "^/orderflow/.+$"}},
		"type":        {text: "The event's name, which is also the message's tag.", rule: name},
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
		"ownevent":    {text: "True, to tell the shop's own event from one that a later Orderflow adds.", only: on(OwnEvent), required: true},

		"data":               {text: "What happened. Ignore fields that you do not know, here and elsewhere."},
		"data.orderId":       {text: "The order's id, the same as subject.", rule: orderID},
		"data.userId":        {text: "The buyer's id.", rule: id, personal: true},
		"data.payAmount":     {text: "The whole order's price, as last amended, in minor units of currency: 19900 is 199.00 CNY.", rule: money(0)},
		"data.currency":      {text: "The ISO 4217 code of every amount of the order.", rule: Rule{Pattern: "^[A-Z]{3}$"}},
		"data.payOnDelivery": {text: "True on every event of an order that is paid on delivery."},
		"data.items": {
			text: "The goods that are ordered, in this package, or refunded. On OrderAmended they replace the order's, if given. An order may have none.",
			rule: Rule{MaxItems: event.MaxItems}, only: on(event.OrderCreated, event.OrderAmended, event.OrderShipped, event.OrderRefunded),
		},
		"data.items[]":          {text: "A quantity of one product. Lines with metadata may share a product."},
		"data.items[].sku":      {text: "The product's id.", rule: id},
		"data.items[].quantity": {text: "How many pieces.", rule: between(1, event.MaxQuantity)},
		"data.items[].metadata": {text: "The shop's own fields of this line.", rule: metadata, personal: true},
		"data.phone": {
			text: "The buyer's number for SMS. OrderPaid has it only after a close. No webhook but the SMS gateway gets it.",
			rule: Rule{Pattern: `^\+?[0-9(][0-9 ().-]{2,30}$`}, only: on(event.OrderCreated, event.OrderPaid), personal: true,
		},
		"data.payBy": {
			text: "When the order is closed if it is unpaid, in UTC with milliseconds. OrderAmended has it if it changes, and OrderClosed if it was the cause.",
			rule: instant, only: on(event.OrderCreated, event.OrderAmended, event.OrderClosed),
		},
		"data.amendId": {text: "Identifies the amendment within its order.", rule: id, only: on(event.OrderAmended), required: true},
		"data.paymentId": {
			text: "The shop's id of the payment.",
			rule: id, only: on(event.OrderPaid, event.OrderOverpaid, event.OrderOverpaymentReturned), required: t != event.OrderPaid,
		},
		"data.packageId": {text: "Identifies the package within its order.", rule: id, only: on(event.OrderShipped), required: true},
		"data.refundId": {
			text: "Identifies the refund or the return within its order.",
			rule: id, only: on(event.OrderRefunded, event.OrderOverpaymentReturned), required: true,
		},
		"data.ref": {text: "Identifies the event among the order's of its type.", rule: id, only: on(OwnEvent), required: true},
		"data.amount": {
			text: "This refund, overpayment or return alone, in minor units of currency. A refund of items, or of a free order, may be for 0.",
			rule: money(leastAmount), only: on(event.OrderRefunded, event.OrderOverpaid, event.OrderOverpaymentReturned), required: true,
		},
		"data.returned": {
			text: "The goods that are taken back after they were shipped. The rest of a refund's items had not been. " +
				"OrderShipped has those of its goods that a refund, which was reported first, has taken back to restock.",
			rule: Rule{MaxItems: event.MaxItems}, only: on(event.OrderRefunded, event.OrderCancelled, event.OrderShipped),
		},
		"data.returned[]":          {text: "A quantity of one product."},
		"data.returned[].sku":      {text: "The product's id.", rule: id},
		"data.returned[].quantity": {text: "How many pieces.", rule: between(1, event.MaxQuantity)},
		"data.emptied": {
			text: "True if this refund takes the last item off an order that has shipped nothing. No receipt follows, and any money that the shop keeps is earned.",
			only: on(event.OrderRefunded),
		},
		"data.restock": {text: "True if the returned goods go back on hand.", only: on(event.OrderRefunded, event.OrderCancelled, event.OrderShipped)},
		"data.reason": {
			text: "Free text, which may hold anything that a person wrote.", rule: Rule{MaxLength: event.MaxReasonLength}, personal: true,
			only: on(event.OrderReceived, event.OrderCancelled, event.OrderClosed, event.OrderRefunded, event.OrderOverpaymentReturned),
		},
		"data.occurredAt": {text: "When the step was taken, if the shop has said, in UTC with milliseconds.", rule: instant},
		"data.metadata":   {text: "The shop's own fields of this step, as its command gave them.", rule: metadata, personal: true},
	}
}
