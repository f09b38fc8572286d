package order_test

import (
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	step "orderflow/internal/order/ordertest"
)

const createWithMetadata = `{"action":"create","userId":"U","payAmount":1000,"phone":"13800000000","metadata":{"to":"secret"},
	"items":[{"sku":"A","quantity":1,"metadata":{"price":"secret"}},{"sku":"A","quantity":1,"metadata":{"price":"secret"}}]}`

func TestTheOrderAsOfAnEventDoesNotDependOnLaterOnes(t *testing.T) {
	life := []string{
		createWithMetadata, step.OwnEvent, step.Pay, step.ShipOneA,
		`{"action":"event","type":"OrderAddressChanged","ref":2,"metadata":{"city":"苏州"}}`, step.Refund(300), step.RefundRest,
	}
	whole := step.After(t, life...)
	for i, e := range whole.Events() {
		assert.Equal(t, step.After(t, life[:i+1]...).Snapshot(), whole.AsOf(e), life[i])
		assert.Equal(t, whole.AsOf(e), step.After(t, life[:i]...).AsOf(e), life[i])
	}
	text, err := json.Marshal(whole.AsOf(whole.Event(5)))
	require.NoError(t, err)
	assert.JSONEq(t, `{"status":"shipped","refunded":300,"metadata":{"to":"secret"},"unshipped":[{"sku":"A","quantity":1}],
		"items":[{"sku":"A","quantity":1,"metadata":{"price":"secret"}},{"sku":"A","quantity":1,"metadata":{"price":"secret"}}],
		"events":{"OrderAddressChanged":{"type":"OrderAddressChanged","ref":"2","sequence":5,"metadata":{"city":"苏州"}}}}`, string(text))
	assert.Empty(t, whole.AsOf(whole.Event(6)).Unshipped, "a refunded order has nothing to ship")
}

func TestRetentionKeepsMetadataOnlyWhileThereIsWorkLeft(t *testing.T) {
	onDelivery := strings.Replace(createWithMetadata, "{", `{"payOnDelivery":true,`, 1)
	const itemless = `{"action":"create","userId":"U","payAmount":1,"metadata":{"to":"secret"}}`
	for _, c := range []struct {
		life []string
		kept bool
	}{
		{[]string{createWithMetadata}, true},
		{[]string{createWithMetadata, step.Cancel}, false},
		{[]string{createWithMetadata, step.Pay, step.ShipOneA, step.Receive}, true},
		{[]string{createWithMetadata, step.Pay, step.ShipRest}, false},
		{[]string{createWithMetadata, step.Pay, step.RefundRest}, false},
		{[]string{createWithMetadata, step.Close, step.Overpay, step.ReturnSome}, true},
		{[]string{createWithMetadata, step.Close, step.Overpay, step.ReturnRest}, false},
		{[]string{onDelivery, step.ShipRest, step.Receive}, true},
		{[]string{itemless, step.Pay}, true},
		{[]string{itemless, step.Pay, step.ShipRest}, false},
	} {
		o := step.After(t, c.life...)
		o.Trim()
		stored, err := cbor.Marshal(o)
		require.NoError(t, err)
		assert.Equal(t, c.kept, strings.Contains(string(stored), "secret"), c.life)
		assert.NotContains(t, string(stored), "13800000000")
	}
}

func TestATrimmedOrderKeepsItsGoodsAndPayments(t *testing.T) {
	o := step.After(t, createWithMetadata, step.Pay, step.ShipRest, step.Receive)
	first := o.Event(0).ID
	o.Trim()
	e, found, err := o.Earlier(step.Command(t, createWithMetadata))
	require.NoError(t, err)
	assert.Equal(t, []any{true, first}, []any{found, e.ID})
	_, _, err = o.Earlier(step.Command(t, `{"action":"pay","paymentId":"second"}`))
	require.ErrorContains(t, err, "different paymentId")
	assert.Len(t, mustNext(t, o, step.RefundItem("A", 2, 1, true)).Returned, 1)
}
