package order_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// requireReadable requires that our own consumers could read an event.
func requireReadable(t *testing.T, e event.Event) {
	e.ID, e.Time, e.Seq = "e", 1, 1
	message, err := event.Encode(e, "dev")
	require.NoError(t, err)
	back, err := event.Decoder{Env: "dev"}.Decode(message)
	require.NoError(t, err)
	assert.Equal(t, e.Key(), back.Key())
}

func FuzzCommands(f *testing.F) {
	f.Add([]byte(`{"action":"create","orderId":1,"userId":"U","payAmount":5,"payBy":"2027-01-02T14:00:00+08:00","items":[{"sku":"A","quantity":2}]}
{"action":"pay","orderId":1}
{"action":"ship","orderId":1,"packageId":"P"}
{"action":"refund","orderId":1,"refundId":2,"amount":3}`))
	f.Add([]byte("[\n" + `{"action":"create","orderId":"O","userId":1,"payAmount":0},{"action":"close","orderId":"O","reason":"x"}]`))
	f.Add([]byte(`{"action":"create","orderId":1,"userId":"U","payAmount":"5","payOnDelivery":1,"items":[{"sku":"A","quantity":2,"metadata":{"a":[1]}}]}
{"action":"amend","orderId":1,"amendId":1,"payAmount":7,"occurredAt":"2027-01-02 14:00+0800"}
{"action":"event","orderId":1,"type":"T","ref":1,"metadata":{"b":1e9}}
{"action":"ship","orderId":1,"packageId":"P"}
{"action":"pay","orderId":1}
{"action":"overpay","orderId":1,"paymentId":2,"amount":3}
{"action":"refund","orderId":1,"refundId":1,"paymentId":2}
{"action":"refund","orderId":1,"refundId":2,"amount":0,"items":[{"sku":"A","quantity":1}],"restock":true}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		var o order.Order
		for entry, err := range order.Entries(bytes.NewReader(file)) {
			if err != nil {
				return
			}
			c, err := order.Parse(entry.Text, "", "")
			if err != nil {
				continue
			}
			if e, err := o.Next(&c); err == nil {
				o.Record(e)
				requireReadable(t, e)
				assert.LessOrEqual(t, o.State.Refunded, o.State.PayAmount)
				assert.GreaterOrEqual(t, o.Owed(), int64(0))
				assert.Equal(t, o.Snapshot(), o.AsOf(e))
			}
		}
	})
}
