//go:build integration

package test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/inbox"
	"orderflow/internal/service/warehouse"
	"orderflow/test/rig"
)

// setOnHand sets the stock of the SKU "A".
func setOnHand(d *rig.Deployment, count string) warehouse.Stock {
	stock, _, err := api.Call[warehouse.Stock](d.T.Context(), d.Client(), http.MethodPut, "/api/stock/A", []byte(`{"onHand":`+count+`}`))
	require.NoError(d.T, err)
	return stock
}

func TestShippingLowersStockAndAShortageIsABackOrder(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), nil)
	setOnHand(d, "3")
	mustPost(d, "/api/orders", `{"orderId":"O1","userId":"U","payAmount":1,"items":[{"sku":"A","quantity":5}]}`)
	mustPost(d, "/api/orders/O1/pay", "")
	mustPost(d, "/api/orders/O1/ship", `{"packageId":"P","items":[{"sku":"A","quantity":2}]}`)
	d.AwaitHandled("warehouse", 3)
	assert.Equal(t, warehouse.Stock{SKU: "A", OnHand: 1, Reserved: 3, Shipped: 2, BackOrdered: 2}, mustGet[warehouse.Stock](d, "/api/stock/A"))
	assert.Equal(t, warehouse.Stock{SKU: "A", OnHand: 10, Reserved: 3, Shipped: 2, Available: 7}, setOnHand(d, "10"))

	mustPost(d, "/api/orders/O1/refund", `{"refundId":"R","amount":0,"items":[{"sku":"A","quantity":4}],"restock":true}`)
	d.AwaitHandled("warehouse", 4)
	assert.Equal(t, warehouse.Stock{SKU: "A", OnHand: 11, Shipped: 2, Restocked: 1, Available: 11}, mustGet[warehouse.Stock](d, "/api/stock/A"))
	assert.EqualValues(t, 5, setOnHand(d, "5").OnHand)
}

func TestStockIsRightAfterASkippedCreation(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, nil)
	receiver.Refuse(http.StatusBadRequest, func(c rig.Call) bool { return c.Type == "OrderCreated" })
	setOnHand(d, "10")
	mustPost(d, "/api/orders", `{"orderId":"O1","userId":"U","payAmount":1,"items":[{"sku":"A","quantity":4}]}`)
	d.AwaitHold("warehouse", "O1", inbox.Parked, 1)
	d.MustCtl("parked", "skip", "O1", "--reason", "entered by hand")
	mustPost(d, "/api/orders/O1/pay", "")
	mustPost(d, "/api/orders/O1/ship", `{"packageId":"P"}`)
	d.AwaitHandled("warehouse", 3)
	assert.Equal(t, warehouse.Stock{SKU: "A", OnHand: 6, Shipped: 4, Available: 6}, mustGet[warehouse.Stock](d, "/api/stock/A"))
	d.MustCtl("reconcile")
}

func TestAnOverpaymentIsAnAlertUntilItIsReturned(t *testing.T) {
	t.Parallel()
	pager := rig.NewReceiver(t)
	d := rig.Running(t, rig.SharedStack(t), pager.As("alerts", quick(nil)))
	awaitAlert := func(kind string) string {
		return string(pager.Await(1, func(c rig.Call) bool { return c.Type == kind && strings.Contains(string(c.Body), `"overpaid"`) })[0].Body)
	}
	mustPost(d, "/api/orders", `{"orderId":"O1","userId":"U","payAmount":19900}`)
	mustPost(d, "/api/orders/O1/pay", `{"paymentId":"first"}`)
	_, code, err := post(d, "/api/orders/O1/pay", `{"paymentId":"second"}`)
	assert.Equal(t, http.StatusConflict, code)
	require.ErrorContains(t, err, "POST /api/orders/O1/overpay")

	mustPost(d, "/api/orders/O1/overpay", `{"paymentId":"second","amount":19900}`)
	assert.Contains(t, awaitAlert("alert.firing"), "POST /api/orders/O1/refund")
	mustPost(d, "/api/orders/O1/refund", `{"refundId":"R1","paymentId":"second","amount":900}`)
	assert.Contains(t, d.MustCtl("status"), "overpaid")
	returned := mustPost(d, "/api/orders/O1/refund", `{"refundId":"R2","paymentId":"second"}`)
	assert.EqualValues(t, []any{"OrderOverpaymentReturned", "paid"}, []any{string(returned.Tag), string(returned.Status)})
	awaitAlert("alert.resolved")
}
