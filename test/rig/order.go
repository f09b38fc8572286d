package rig

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The types in this file are the tests' own idea of an order. They share no
// code with the product, so that the two cannot be wrong together.

// Item is a line of an order or a package.
type Item struct {
	SKU      string         `json:"sku"`
	Quantity int64          `json:"quantity"`
	Metadata jsontext.Value `json:"metadata,omitempty"`
}

// Step is a command, as POST /api/commands takes it.
type Step struct {
	Action    string `json:"action"`
	OrderID   string `json:"orderId"`
	UserID    string `json:"userId,omitempty"`
	PayAmount *int64 `json:"payAmount,omitempty"`
	Currency  string `json:"currency,omitempty"`
	Phone     string `json:"phone,omitempty"`
	Items     []Item `json:"items,omitempty"`
	PackageID string `json:"packageId,omitempty"`
	RefundID  string `json:"refundId,omitempty"`
	Amount    *int64 `json:"amount,omitzero"`

	PayOnDelivery bool           `json:"payOnDelivery,omitzero"`
	PayBy         string         `json:"payBy,omitempty"`
	AmendID       string         `json:"amendId,omitempty"`
	PaymentID     string         `json:"paymentId,omitempty"`
	Restock       bool           `json:"restock,omitzero"`
	Type          string         `json:"type,omitempty"`
	Ref           string         `json:"ref,omitempty"`
	OccurredAt    string         `json:"occurredAt,omitempty"`
	Metadata      jsontext.Value `json:"metadata,omitempty"`
}

// EventTypes names the event of each action.
var EventTypes = map[string]string{
	"create": "OrderCreated", "pay": "OrderPaid", "ship": "OrderShipped", "receive": "OrderReceived",
	"cancel": "OrderCancelled", "close": "OrderClosed", "refund": "OrderRefunded",
}

// JSON returns the step as one line.
func (s Step) JSON() []byte {
	line, err := json.Marshal(s)
	if err != nil {
		panic(err)
	}
	return append(line, '\n')
}

// Order is a planned life.
type Order struct {
	Steps []Step
	// EventIDs holds the ids of the steps that have been accepted.
	EventIDs []string
}

// ID returns the order's id.
func (o *Order) ID() string { return o.Steps[0].OrderID }

// Accepted returns the steps that have been accepted.
func (o *Order) Accepted() []Step { return o.Steps[:len(o.EventIDs)] }

// Then adds a step to the plan.
func (o *Order) Then(step Step) *Order {
	step.OrderID = o.ID()
	o.Steps = append(o.Steps, step)
	return o
}

// Life plans what follows an order's creation.
type Life func(o *Order, random *rand.Rand)

// Paid is the life of an order that is only paid.
func Paid(o *Order, _ *rand.Rand) { o.Then(Step{Action: "pay"}) }

// Shipped is the life of an order that is paid and shipped whole.
func Shipped(o *Order, _ *rand.Rand) {
	o.Then(Step{Action: "pay"}).Then(Step{Action: "ship", PackageID: "P1", Items: o.Steps[0].Items})
}

// AnyLife is any life of an order that is paid for in advance, and once.
func AnyLife(o *Order, random *rand.Rand) {
	if early := random.IntN(10); early < 3 {
		if early < 2 {
			o.Then(Step{Action: []string{"cancel", "close"}[early]})
		}
		return
	}
	o.Then(Step{Action: "pay"})
	unshipped, unrefunded := slices.Clone(o.Steps[0].Items), *o.Steps[0].PayAmount
	for shipped, received := false, false; unrefunded > 0 && random.IntN(5) > 0; {
		switch ref := fmt.Sprint(len(o.Steps)); {
		case random.IntN(4) == 0:
			amount := min(unrefunded, 1+random.Int64N(unrefunded*3/2+1))
			unrefunded -= amount
			o.Then(Step{Action: "refund", RefundID: "R" + ref, Amount: &amount})
		case !received && len(unshipped) > 0:
			item := Item{SKU: unshipped[0].SKU, Quantity: 1 + random.Int64N(unshipped[0].Quantity)}
			if unshipped[0].Quantity -= item.Quantity; unshipped[0].Quantity == 0 {
				unshipped = unshipped[1:]
			}
			shipped = true
			o.Then(Step{Action: "ship", PackageID: "P" + ref, Items: []Item{item}})
		case shipped && !received:
			received = true
			o.Then(Step{Action: "receive"})
		}
	}
}
