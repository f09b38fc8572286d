package contract_test

import (
	"testing"
	"time"

	cloudevents "github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/contract/internal/spec"
	"orderflow/internal/event"
	"orderflow/internal/order"
)

// lives make every event, with and without what is optional.
var lives = map[string][]string{
	"full": {
		`{"action":"create","userId":7,"payAmount":900,"currency":"jpy","phone":13800000000,"payBy":"2099-01-02T14:00:00+08:00",
		  "items":[{"sku":"A","quantity":2},{"sku":"B","quantity":1}]}`,
		`{"action":"pay","paymentId":"PAY1","payAmount":900}`,
		`{"action":"ship","packageId":"P1","items":[{"sku":"A","quantity":1}]}`,
		`{"action":"ship","packageId":"P2"}`,
		`{"action":"refund","refundId":"R1","amount":1}`,
		`{"action":"receive","reason":"signed for"}`,
		`{"action":"refund","refundId":"R2"}`,
	},
	"free": {
		`{"action":"create","userId":"U1","payAmount":0,"items":[]}`,
		`{"action":"pay"}`, `{"action":"ship","packageId":"P1"}`, `{"action":"receive"}`, `{"action":"refund","refundId":"R1"}`,
	},
	"changed": {
		`{"action":"create","userId":"U1","payAmount":5,"metadata":{"to":"上海"},"items":[{"sku":"A","quantity":1,"metadata":{"price":5}}]}`,
		`{"action":"amend","amendId":1,"payAmount":9,"payBy":"2099-01-02T14:00:00Z","items":[{"sku":"A","quantity":2}]}`,
		`{"action":"event","type":"OrderAddressChanged","ref":1,"occurredAt":"2027-01-02T14:00:00Z","metadata":{"to":"北京"}}`,
		`{"action":"pay"}`, `{"action":"overpay","paymentId":"PAY2","amount":9}`,
		`{"action":"refund","refundId":"R1","paymentId":"PAY2","reason":"paid twice"}`,
		`{"action":"ship","packageId":"P1"}`,
		`{"action":"refund","refundId":"R2","amount":0,"items":[{"sku":"A","quantity":1}],"restock":true,"reason":"too small"}`,
	},
	"refused": {
		`{"action":"create","userId":"U1","payAmount":5,"payOnDelivery":true,"items":[{"sku":"A","quantity":1}]}`,
		`{"action":"ship","packageId":"P1"}`, `{"action":"cancel","restock":true}`,
	},
	"cancelled": {`{"action":"create","userId":"U1","payAmount":1}`, `{"action":"cancel","reason":"ordered twice"}`},
	"closed":    {`{"action":"create","userId":"U1","payAmount":1}`, `{"action":"close","reason":"out of stock"}`},
}

func TestWhatOrdersProduceIsValid(t *testing.T) {
	d, produced := openAPI(t), map[event.Type]bool{}
	for orderID, commands := range lives {
		var o order.Order
		for _, text := range commands {
			c, err := order.Parse([]byte(text), "", orderID)
			require.NoError(t, err, text)
			e, err := o.Next(&c)
			require.NoError(t, err, text)
			e.Time = event.TimeOf(time.Now())
			o.Record(e)
			assertValid(t, spec.KindOf(e), encode(t, e))
			snapshot := parse[object](t, marshal(t, o.AsOf(e)))
			assert.NoError(t, compile(t, d.root, "/components/schemas/WebhookOrder").Validate(snapshot), text)
			produced[spec.KindOf(e)] = true
		}
	}
	for _, eventType := range spec.Kinds {
		assert.True(t, produced[eventType], "add a life with %s", eventType)
	}
}

func schemaOf(t *testing.T, eventType event.Type) object {
	return parse[object](t, read(t, spec.SchemaPath(eventType)))
}

// assertValid checks a body with the CloudEvents SDK and against its schema.
// Readers allow unknown fields, but we may write none.
func assertValid(t *testing.T, eventType event.Type, body []byte) {
	t.Helper()
	var e cloudevents.Event
	require.NoError(t, e.UnmarshalJSON(body), string(body))
	assert.NoError(t, e.Validate(), string(body))

	schema := schemaOf(t, eventType)
	walk(schema, "", func(_ string, o object) {
		if o["type"] == "object" {
			o["additionalProperties"] = false
		}
	})
	assert.NoError(t, compile(t, schema, "").Validate(parse[object](t, body)), string(body))
}
