package order

import (
	"slices"

	"orderflow/internal/event"
)

// field is one field of a command.
type field struct {
	name  string
	value accessor
	// required and optional list the actions that take the field.
	required, optional []Action
	// defaultsToAll lists the actions for which leaving the field out means "all that is left".
	defaultsToAll []Action
	// mayDiffer marks a field that a repeat of a command need not keep. Retries often carry a new timestamp.
	mayDiffer bool
	// personal marks a field that retention drops.
	personal bool
}

// fields lists every field of every command. Reading a command, checking it,
// telling a repeat from a conflict, and retention all follow this table. Waiting
// commands are stored with their fields' places, so a new row goes at the end.
var fields = []field{
	{name: "orderId", value: text(func(e *event.Event) *string { return &e.Data.OrderID }), required: Actions},
	{name: "userId", value: text(func(e *event.Event) *string { return &e.Data.UserID }), required: on(Create)},
	{
		name: "payAmount", value: amount(func(e *event.Event) *int64 { return &e.Data.PayAmount }),
		required: on(Create), optional: on(Amend, Pay),
	},
	{name: "currency", value: asIs(func(e *event.Event) *string { return &e.Data.Currency }), optional: on(Create)},
	{name: "payOnDelivery", value: flag(func(e *event.Event) *bool { return &e.Data.PayOnDelivery }), optional: on(Create)},
	{name: "items", value: itemList{}, optional: on(Create, Amend, Ship, Refund), defaultsToAll: on(Ship)},
	{name: "phone", value: text(func(e *event.Event) *string { return &e.Data.Phone }), optional: on(Create), personal: true},
	{name: "payBy", value: asIs(func(e *event.Event) *event.Time { return &e.Data.PayBy }), optional: on(Create, Amend)},
	{name: "amendId", value: text(func(e *event.Event) *string { return &e.Data.AmendID }), required: on(Amend)},
	{
		name: "paymentId", value: text(func(e *event.Event) *string { return &e.Data.PaymentID }),
		required: on(Overpay), optional: on(Pay, Refund),
	},
	{name: "packageId", value: text(func(e *event.Event) *string { return &e.Data.PackageID }), required: on(Ship)},
	{name: "refundId", value: text(func(e *event.Event) *string { return &e.Data.RefundID }), required: on(Refund)},
	{
		name: "amount", value: amount(func(e *event.Event) *int64 { return &e.Data.Amount }),
		required: on(Overpay), optional: on(Refund), defaultsToAll: on(Refund),
	},
	{name: "returned", value: returnedList{}, optional: on(Refund)},
	{name: "restock", value: flag(func(e *event.Event) *bool { return &e.Data.Restock }), optional: on(Refund, Cancel)},
	{
		name: "reason", value: asIs(func(e *event.Event) *string { return &e.Data.Reason }),
		optional: on(Receive, Cancel, Close, Refund), personal: true,
	},
	{name: "type", value: asIs(func(e *event.Event) *string { return (*string)(&e.Type) }), required: on(OwnEvent)},
	{name: "ref", value: text(func(e *event.Event) *string { return &e.Data.Ref }), required: on(OwnEvent)},
	{name: "occurredAt", value: asIs(func(e *event.Event) *event.Time { return &e.Data.OccurredAt }), optional: Actions, mayDiffer: true},
	{name: "metadata", value: asIs(func(e *event.Event) *event.Metadata { return &e.Data.Metadata }), optional: Actions, mayDiffer: true},
}

func on(actions ...Action) []Action { return actions }

// Fields returns the names of the fields that an action takes.
func Fields(action Action) (required, optional []string) {
	for _, f := range fields {
		if slices.Contains(f.required, action) {
			required = append(required, f.name)
		} else if slices.Contains(f.optional, action) {
			optional = append(optional, f.name)
		}
	}
	return required, optional
}

// placeOf returns a field's place in the table, or -1.
func placeOf(name string) int {
	return slices.IndexFunc(fields, func(f field) bool { return f.name == name })
}

// fieldSet is a set of places in the table.
type fieldSet uint32

func (s *fieldSet) add(place int)     { *s |= 1 << place }
func (s *fieldSet) remove(place int)  { *s &^= 1 << place }
func (s fieldSet) has(place int) bool { return s&(1<<place) != 0 }

// The rules must tell a 0, an empty list or a null in these fields from none.
var (
	payAmountField, amountField, paymentIDField = placeOf("payAmount"), placeOf("amount"), placeOf("paymentId")
	itemsField, returnedField                   = placeOf("items"), placeOf("returned")
)
