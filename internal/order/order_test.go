package order_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/order"
	step "orderflow/internal/order/ordertest"
)

func next(t *testing.T, o *order.Order, text string) (event.Event, error) {
	return o.Next(step.Command(t, text))
}

func mustNext(t *testing.T, o *order.Order, text string) event.Data {
	e, err := next(t, o, text)
	require.NoError(t, err, text)
	return e.Data
}

func TestEachStatusAllowsOnlyItsSteps(t *testing.T) {
	type steps = []string
	const create, onDelivery, pay, shipSome, receive = step.Create, step.CreateOnDelivery, step.Pay, step.ShipOneA, step.Receive
	const amend, inTime, ship, refund, cancel, closed = step.Reprice, step.PayInTime, step.ShipRest, step.RefundRest, step.Cancel, step.Close
	for _, c := range []struct {
		status        order.Status
		life, allowed steps
	}{
		{order.None, nil, steps{create}},
		{order.Created, steps{create}, steps{amend, pay, inTime, cancel, closed}},
		{order.Paid, steps{create, pay}, steps{ship, refund}},
		{order.Shipped, steps{create, pay, shipSome}, steps{ship, receive, refund}},
		{order.Received, steps{create, pay, shipSome, receive}, steps{ship, refund}},
		{order.Cancelled, steps{create, cancel}, nil},
		{order.Closed, steps{create, closed}, nil},
		{order.Closed, steps{create, step.Timer}, steps{inTime}},
		{order.Paid, steps{create, step.Timer, inTime}, steps{ship, refund}},
		{order.Refunded, steps{create, pay, refund}, nil},
		{order.Refunded, steps{step.CreateFree, pay, refund}, nil},

		{order.Created, steps{onDelivery}, steps{amend, pay, inTime, ship, cancel, closed}},
		{order.Shipped, steps{onDelivery, shipSome}, steps{pay, inTime, ship, receive, cancel}},
		{order.Received, steps{onDelivery, shipSome, receive}, steps{pay, inTime, ship, cancel}},
		{order.Received, steps{onDelivery, shipSome, receive, pay}, steps{ship, refund}},
		{order.Cancelled, steps{onDelivery, shipSome, cancel}, nil},
		{order.Closed, steps{onDelivery, closed}, nil},
	} {
		o := step.After(t, c.life...)
		assert.Equal(t, c.status, o.State.Status, c.life)
		var allowed steps
		for _, text := range (steps{create, amend, pay, inTime, ship, receive, cancel, closed, refund}) {
			if _, err := next(t, o, text); err == nil {
				allowed = append(allowed, text)
			}
		}
		assert.Equal(t, c.allowed, allowed, c.life)
		if c.status != order.None {
			assert.Equal(t, o.State, step.After(t, append(c.life, step.OwnEvent, step.Overpay, step.ReturnRest)...).State)
		}
	}
}

func TestWhatIsLeftIsTheDefault(t *testing.T) {
	o := step.After(t, step.Create, step.Pay, step.ShipOneA, step.Refund(300), step.Overpay, step.ReturnSome)
	assert.Equal(t, []event.Item{{SKU: "A", Quantity: 1}, {SKU: "B", Quantity: 1}}, mustNext(t, o, step.ShipRest).Items)
	assert.EqualValues(t, 700, mustNext(t, o, step.RefundRest).Amount)
	assert.EqualValues(t, 300, mustNext(t, o, step.ReturnRest).Amount)
	assert.EqualValues(t, 300, o.Owed())
}

func TestAStepThatDoesNotFitSaysWhy(t *testing.T) {
	item := step.RefundItem
	amendAt := func(id, clock string) string {
		return `{"action":"amend","amendId":"` + id + `","payAmount":5,"occurredAt":"2027-01-02T` + clock + `:00Z"}`
	}
	paid := func(more ...string) []string { return append([]string{step.Create, step.Pay}, more...) }
	for want, life := range map[string][]string{
		`1 more of "A" than is left to ship`: paid(step.ShipOneA, `{"action":"ship","packageId":"P","items":[{"sku":"A","quantity":1},{"sku":"A","quantity":1}]}`),
		"shipped or refunded":                paid(item("A", 2, 1, false), item("B", 1, 1, false), step.ShipRest),
		"only 700 is left to refund":         paid(step.Refund(300), step.Refund(701)),
		"amount must be above 0":             paid(step.Refund(0)),
		`names 1 more of "Z"`:                paid(item("Z", 1, 1, false)),
		`names 1 more of "A"`:                paid(step.ShipRest, item("A", 1, 1, true), item("A", 2, 1, true)),
		`names 1 more of "B"`:                paid(step.RefundRest, item("B", 1, 0, true)),
		"the one that paid the order":        paid(`{"action":"overpay","paymentId":"first","amount":1}`),
		"not one of the order's overpay":     paid(`{"action":"refund","refundId":"R","paymentId":"first"}`),
		"only 400 of this overpayment":       paid(step.Overpay, `{"action":"refund","refundId":"R","paymentId":"second","amount":401}`),
		"returned in full":                   paid(step.Overpay, step.ReturnRest, step.ReturnSome),
		"on record as an overpayment":        {step.Create, step.Overpay, `{"action":"pay","paymentId":"second"}`},
		"the order is for 700":               {step.Create, step.Reprice, `{"action":"pay","payAmount":1000}`},
		`before that of the amendment "new"`: {step.Create, amendAt("new", "05:01"), step.ChangeItems, amendAt("old", "05:00")},
		"takes no payBy":                     {step.CreateOnDelivery, `{"action":"amend","amendId":1,"payBy":"2027-01-02T06:00:00Z"}`},
		"no occurredAt up to then":           {step.Create, step.Timer, `{"action":"pay","occurredAt":"2027-01-02T06:00:00.001Z"}`},
		"the yuan is CNY":                    {`{"action":"create","userId":"U","payAmount":1,"currency":"rmb"}`},
	} {
		last := len(life) - 1
		_, err := next(t, step.After(t, life[:last]...), life[last])
		assert.ErrorContains(t, err, want)
	}
}

func TestARefundTakesUnshippedPiecesFirst(t *testing.T) {
	o := step.After(t, step.Create, step.Pay, step.ShipOneA)
	assert.Empty(t, mustNext(t, o, step.RefundItem("A", 1, 1, true)).Returned)
	assert.Equal(t, []event.Count{{SKU: "A", Quantity: 1}}, mustNext(t, o, step.RefundItem("A", 2, 1, true)).Returned)
}

func TestARefundCanSayWhichPiecesWereShipped(t *testing.T) {
	const refund = `{"action":"refund","refundId":"R","amount":1,"items":[{"sku":"A","quantity":%d}],"returned":%s}`
	const oneA = `[{"sku":"A","quantity":1}]`
	life := []string{step.Create, step.Pay, step.ShipOneA}
	o := step.After(t, append(life, fmt.Sprintf(refund, 1, oneA))...)
	assert.Equal(t, step.After(t, life...).State.Unshipped, o.State.Unshipped)

	_, err := next(t, step.After(t, life...), fmt.Sprintf(refund, 2, "[]"))
	require.ErrorContains(t, err, `names 1 more of "A"`)
	_, err = order.Parse(fmt.Appendf(nil, refund, 1, `[{"sku":"B","quantity":1}]`), "", step.ID)
	assert.EqualError(t, err, "returned must be a part of items")
}

func TestARefusedParcelCanBeRestockedOnceAfterTheCancellation(t *testing.T) {
	refused, back := []string{step.CreateOnDelivery, step.ShipOneA, step.Cancel}, step.RefundItem("A", 1, 0, true)
	assert.Equal(t, []event.Count{{SKU: "A", Quantity: 1}}, mustNext(t, step.After(t, refused...), back).Returned)
	assert.Equal(t, order.Cancelled, step.After(t, append(refused, back)...).State.Status)

	_, err := next(t, step.After(t, refused...), step.RefundItem("A", 1, 1, true))
	require.ErrorContains(t, err, "only 0 is left to refund")
	_, err = next(t, step.After(t, step.CreateOnDelivery, step.ShipOneA, step.CancelRestock), back)
	assert.ErrorContains(t, err, `names 1 more of "A"`)
}

func TestAnEmptyFieldNeverMakesARefundWhole(t *testing.T) {
	for _, field := range []string{`"paymentId":null`, `"paymentId":""`, `"items":null`} {
		_, err := order.Parse([]byte(`{"refundId":"R",`+field+`}`), order.Refund, step.ID)
		require.ErrorContains(t, err, "amount is required where", field)
		_, err = order.Parse([]byte(`{"refundId":"R","amount":1,`+field+`}`), order.Refund, step.ID)
		assert.NoError(t, err, field)
	}
}

func TestATrimmedOrderStillTellsARepeatFromAnotherCommand(t *testing.T) {
	o := step.After(t, step.Create, `{"action":"pay"}`, `{"action":"refund","refundId":"A-1-1","amount":1}`)
	o.Trim()
	for text, field := range map[string]string{step.Pay: "paymentId", step.RefundItem("A", 1, 1, false): "items"} {
		_, _, err := o.Earlier(step.Command(t, text))
		assert.ErrorContains(t, err, "different "+field)
	}
}

func TestOnlyMoneyThatTheOrderHasNoUseForIsSurplus(t *testing.T) {
	const second, short = `{"action":"pay","paymentId":"second"}`, `{"action":"pay","payAmount":999}`
	for _, c := range []struct {
		life    []string
		pay     string
		surplus bool
	}{
		{[]string{step.Create, step.Pay}, second, true},
		{[]string{step.Create, step.Cancel}, second, true},
		{[]string{step.Create, step.Timer}, second, true},
		{[]string{step.Create}, short, false},
		{[]string{step.Create, step.Pay}, short, false},
		{[]string{step.Create, step.Overpay}, second, false},
	} {
		o := step.After(t, c.life...)
		_, _, repeatErr := o.Earlier(step.Command(t, c.pay))
		_, err := next(t, o, c.pay)
		var conflict *order.ConflictError
		require.ErrorAs(t, cmp.Or(repeatErr, err), &conflict)
		assert.Equal(t, c.surplus, conflict.Surplus, c)
	}
}

func TestAFreeOrderIsRefundedOnceNothingIsLeft(t *testing.T) {
	life := []string{step.CreateFree, step.Pay, step.RefundItem("A", 2, 0, false)}
	assert.Equal(t, order.Paid, step.After(t, life...).State.Status)
	assert.Equal(t, order.Refunded, step.After(t, append(life, step.RefundItem("B", 1, 0, false))...).State.Status)
	assert.Equal(t, order.Refunded, step.After(t, append(life, step.Refund(0))...).State.Status)
}

func TestTheTimerFollowsAmendmentsAndLosesToAPaymentThatArrivedInTime(t *testing.T) {
	payBy := step.After(t, step.Create).PayBy()
	moved := step.After(t, step.Create, `{"action":"amend","amendId":1,"payBy":"2027-01-02T07:00:00Z"}`, step.Reprice)
	_, err := moved.Next(new(order.CloseIfOverdue(step.ID, payBy)))
	require.ErrorContains(t, err, "not overdue")

	closed, pay := step.After(t, step.Create, step.Timer), step.Command(t, step.Pay)
	pay.Arrived = payBy
	_, err = closed.Next(pay)
	require.NoError(t, err)
	pay.Arrived++
	_, err = closed.Next(pay)
	assert.ErrorContains(t, err, "closed at its payBy")
}

func TestARepeatIsADuplicateUnlessItsContentDiffers(t *testing.T) {
	o := step.After(t, step.Create, step.Reprice, step.Pay, step.RefundItem("A", 1, 300, false), step.Overpay, step.ReturnSome, step.OwnEvent)
	const create = `{"action":"Create","userId":"U","phone":13800000000,"payAmount":"1000","payBy":"2027-01-02 14:00+0800"`
	for text, seq := range map[string]int{
		create + `,"currency":"cny","metadata":{"try":2},"items":[{"sku":"B","quantity":1,"metadata":{}},{"sku":"A","quantity":2}]}`: 1,
		step.Reprice: 2,
		`{"action":"pay","payAmount":700,"occurredAt":"2027-01-02T06:00:00Z"}`: 3,
		`{"action":"refund","refundId":"A-1-300"}`:                             4,
		step.Overpay:    5,
		step.ReturnSome: 6,
		`{"action":"event","type":"OrderAddressChanged","ref":1,"metadata":{"city":"苏州"}}`: 7,
		`{"action":"event","type":"OrderAddressChanged","ref":2}`:                          0,
		`{"action":"event","type":"OrderReviewed","ref":1}`:                                0,
		step.Refund(300): 0,
	} {
		e, found, err := o.Earlier(step.Command(t, text))
		require.NoError(t, err, text)
		assert.Equal(t, seq > 0, found, text)
		assert.Equal(t, seq, e.Seq, text)
	}
	for text, field := range map[string]string{
		create + `}`: "items",
		`{"action":"amend","amendId":"price","payAmount":1}`:      "payAmount",
		`{"action":"pay","paymentId":"Y"}`:                        "paymentId",
		`{"action":"refund","refundId":"A-1-300","amount":301}`:   "amount",
		step.RefundItem("A", 1, 300, true):                        "restock",
		`{"action":"overpay","paymentId":"second","amount":1}`:    "amount",
		`{"action":"refund","refundId":"back-some","amount":100}`: "paymentId",
	} {
		_, _, err := o.Earlier(step.Command(t, text))
		assert.ErrorContains(t, err, "different "+field+"; the order's status is paid")
	}
}

func TestAnOrderCannotGrowWithoutBound(t *testing.T) {
	for want, size := range map[string]int{"at most 1000 events of this kind": 0, "metadata can be at most 4194304 bytes": event.MaxMetadataSize - 8} {
		o := step.After(t, step.Create)
		var err error
		for i := 0; err == nil && i <= order.MaxParts; i++ {
			var e event.Event
			e, err = next(t, o, fmt.Sprintf(`{"action":"event","type":"T%d","ref":1,"metadata":{"a":%q}}`, i, strings.Repeat("x", size)))
			if err == nil {
				o.Record(e)
			}
		}
		require.ErrorContains(t, err, want)
		mustNext(t, o, step.Pay)
	}
}
