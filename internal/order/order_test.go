package order_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

const create = `{"action":"create","userId":"U1","payAmount":1000,"items":[{"sku":"A","quantity":2},{"sku":"B","quantity":1}]}`

func command(t *testing.T, text string) order.Command {
	c, err := order.Parse([]byte(text), "", "O1")
	require.NoError(t, err)
	return c
}

func after(t *testing.T, commands ...string) *order.Order {
	var o order.Order
	for _, text := range commands {
		e, err := o.Next(command(t, text))
		require.NoError(t, err, text)
		o.Record(e)
	}
	return &o
}

func TestEachStatusAllowsOnlyItsSteps(t *testing.T) {
	const (
		pay, receive   = `{"action":"pay"}`, `{"action":"receive"}`
		cancel, closed = `{"action":"cancel"}`, `{"action":"close"}`
		shipSome       = `{"action":"ship","packageId":"P1","items":[{"sku":"A","quantity":1}]}`
		ship, refund   = `{"action":"ship","packageId":"P2"}`, `{"action":"refund","refundId":"R1"}`
	)
	for status, c := range map[order.Status]struct{ life, allowed []string }{
		order.None:      {nil, []string{create}},
		order.Created:   {[]string{create}, []string{pay, cancel, closed}},
		order.Paid:      {[]string{create, pay}, []string{ship, refund}},
		order.Shipped:   {[]string{create, pay, shipSome}, []string{ship, receive, refund}},
		order.Received:  {[]string{create, pay, shipSome, receive}, []string{refund}},
		order.Cancelled: {[]string{create, cancel}, nil},
		order.Closed:    {[]string{create, closed}, nil},
		order.Refunded:  {[]string{create, pay, refund}, nil},
	} {
		o := after(t, c.life...)
		assert.Equal(t, status, o.State.Status)
		var allowed []string
		for _, text := range []string{create, pay, ship, receive, cancel, closed, refund} {
			if _, err := o.Next(command(t, text)); err == nil {
				allowed = append(allowed, text)
			}
		}
		assert.Equal(t, c.allowed, allowed, status)
	}
}

func TestWhatIsLeftIsTheDefaultAndTheLimit(t *testing.T) {
	o := after(t, create, `{"action":"pay"}`,
		`{"action":"ship","packageId":"P1","items":[{"sku":"A","quantity":1}]}`, `{"action":"refund","refundId":"R1","amount":300}`)

	shipped, err := o.Next(command(t, `{"action":"ship","packageId":"P2"}`))
	require.NoError(t, err)
	assert.Equal(t, []event.Item{{SKU: "A", Quantity: 1}, {SKU: "B", Quantity: 1}}, shipped.Data.Items)
	refunded, err := o.Next(command(t, `{"action":"refund","refundId":"R2"}`))
	require.NoError(t, err)
	assert.EqualValues(t, 700, refunded.Data.Amount)

	_, err = o.Next(command(t, `{"action":"ship","packageId":"P2","items":[{"sku":"A","quantity":1},{"sku":"A","quantity":1}]}`))
	assert.ErrorContains(t, err, `1 more of "A"`)
	_, err = o.Next(command(t, `{"action":"refund","refundId":"R2","amount":701}`))
	assert.ErrorContains(t, err, "only 700 is left")
}

func TestARepeatIsADuplicateUnlessItsContentDiffers(t *testing.T) {
	o := after(t, create, `{"action":"pay","paymentId":"X"}`, `{"action":"refund","refundId":"R1","amount":300}`)
	for text, seq := range map[string]int{
		`{"action":"create","userId":"U1","payAmount":1000,"currency":"cny","items":[{"sku":"B","quantity":1},{"sku":"A","quantity":2}]}`: 1,
		`{"action":"pay"}`: 2,
		`{"action":"refund","refundId":"R1","amount":300}`: 3,
		`{"action":"refund","refundId":"R2","amount":300}`: 0,
	} {
		e, found, err := o.Earlier(command(t, text))
		require.NoError(t, err, text)
		assert.Equal(t, seq > 0, found, text)
		assert.Equal(t, seq, e.Seq, text)
	}
	for text, field := range map[string]string{
		`{"action":"create","userId":"U1","payAmount":1000}`: "items",
		`{"action":"pay","paymentId":"Y"}`:                   "paymentId",
		`{"action":"refund","refundId":"R1","amount":301}`:   "amount",
	} {
		_, _, err := o.Earlier(command(t, text))
		assert.ErrorContains(t, err, "different "+field+"; the order's status is paid")
	}
}
