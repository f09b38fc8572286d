package mapping_test

import (
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/mapping"
	"orderflow/internal/order"
	step "orderflow/internal/order/ordertest"
)

// Whatever the message and the path, each offer has a command or a cause, and each event can be published and read.
func FuzzMap(f *testing.F) {
	f.Add("CREATED", "O1", `data.id`, []byte(`{"userId":1,"payAmount":"1.99E2","items":[{"skuId":1,"quantity":1,"p":2}],"time":1798869600123,"x":[1]}`), false)
	f.Add("order-refunded", "e O1", `$body`, []byte(`{"eventId":"e","refund_amount":5,"ext":"{\"a\":[1]}"}`), true)
	f.Add("", "", `a|b`, []byte(`{"eventType":"ship","orderId":7,"items":[{"sku":"A","quantity":1}]}`), false)
	f.Add("MAPPED", "O1", `p.@fromstr.l.#.{"sku":s,"quantity":n}`, []byte(`{"p":"{\"id\":\"O1\",\"l\":[{\"s\":\"A\",\"n\":1,\"x\":0}]}","sum":1,"m":{"a":1}}`), false)
	f.Fuzz(func(t *testing.T, tag, key, path string, body []byte, gbk bool) {
		s := major(
			mapping.Entry{Tag: "MAPPED", Action: "refund", Fields: fields{"orderId": "p.@fromstr.id", "refundId": "$id", "amount": "sum", "items": path, "metadata": "m"}},
			mapping.Entry{Tag: "ID", Action: "event", Fields: fields{"orderId": path, "ref": "$key", "metadata": "@this"}},
		)
		s.Forward = []string{"x", "ext.*"}
		if gbk {
			s.Charset = "gbk"
		}
		m, err := mapping.New(s, nil)
		if err != nil {
			return
		}
		result := m.Map(event.Message{ID: "M", Tag: tag, Key: key, Body: body, Stored: 1})
		require.NotEmpty(t, result.Offers)
		require.True(t, result.Unread == "" || jsontext.Value(result.Unread).IsValid(), result.Unread)
		for _, offer := range result.Offers {
			require.NotEqual(t, offer.Report == nil, offer.Cause == "")
			for _, life := range [][]string{nil, {step.Create}, {step.Create, step.Close}, {step.Create, step.Pay, step.ShipOneA}} {
				o := step.After(t, life...)
				o.ID = offer.OrderID
				if outcome := o.Take(offer, 1, order.LimitedRoom)[0]; outcome.Fate == order.Accepted {
					published, err := event.Encode(outcome.Event, "dev")
					require.NoError(t, err)
					_, err = event.Decoder{Env: "dev"}.Decode(published)
					require.NoError(t, err)
				}
			}
		}
	})
}
