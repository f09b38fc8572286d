//go:build integration

package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/inbox"
	"orderflow/internal/service/warehouse"
	"orderflow/internal/store"
	"orderflow/test/rig"
)

// paidCall is what a warehouse's receiver reads of a call.
type paidCall struct {
	Data struct {
		Order struct {
			Status    string     `json:"status"`
			Items     []rig.Item `json:"items"`
			Unshipped []rig.Item `json:"unshipped"`
			Metadata  addressed  `json:"metadata"`
			Events    map[string]struct {
				Metadata addressed `json:"metadata"`
			} `json:"events"`
		} `json:"order"`
	} `json:"data"`
}

type addressed struct {
	ShopID  uint64 `json:"shopId"`
	Address string `json:"address"`
}

func TestAWarehouseCanShipFromItsOrderPaidCallAlone(t *testing.T) {
	t.Parallel()
	const shopID, orders = 9223372036854775807, 60
	d, receiver := withWebhook(t, nil)
	receiver.Answer(func(c rig.Call, _ *http.Request) int {
		if c.Type == "OrderPaid" && c.Attempt == 1 && c.Seq == 2 {
			return http.StatusServiceUnavailable // so that it is tried again after the later event has been accepted
		}
		return http.StatusOK
	})
	moveTo := func(id, ref, address string) {
		mustPost(d, "/api/orders/"+id+"/events", fmt.Sprintf(`{"type":"OrderAddressChanged","ref":%q,"metadata":{"address":%q}}`, ref, address))
	}
	addresses := map[string]string{}
	for i := range orders {
		id := fmt.Sprint(1234567890123456701 + i)
		addresses[id] = fmt.Sprintf(`上海市浦东新区"世纪大道" %d 号 🏠`, i)
		mustPost(d, "/api/orders", fmt.Sprintf(`{"orderId":%s,"userId":%[1]s,"payAmount":24850,"metadata":{"shopId":%d,"address":%q},"items":[
			{"sku":"龙井茶","quantity":1,"metadata":{"price":99.50}},{"sku":"龙井茶","quantity":2,"metadata":{"price":74.50,"刻字":"福"}}]}`, id, shopID, addresses[id]))
		if i%3 > 0 {
			addresses[id] = fmt.Sprint("杭州市西湖区 ", i)
			moveTo(id, "1", "a first thought")
			moveTo(id, "2", addresses[id])
		}
		mustPost(d, "/api/orders/"+id+"/pay", "")
		moveTo(id, "3", "too late for the payment's call")
	}

	firstBody := map[string]string{}
	for _, c := range receiver.Await(orders+orders/3, func(c rig.Call) bool { return c.Type == "OrderPaid" && c.Status != 0 }) {
		if c.Status != http.StatusOK {
			firstBody[c.ID] = string(c.Body)
			continue
		}
		if c.Attempt > 1 {
			assert.Equal(t, firstBody[c.ID], string(c.Body), "every attempt has the same content")
		}
		var call paidCall
		require.NoError(t, json.Unmarshal(c.Body, &call))
		o := call.Data.Order
		address := o.Metadata.Address
		if moved, ok := o.Events["OrderAddressChanged"]; ok {
			address = moved.Metadata.Address
		}
		assert.Equal(t, []any{"paid", uint64(shopID), addresses[c.OrderID]}, []any{o.Status, o.Metadata.ShopID, address})
		assert.Equal(t, []rig.Item{
			{SKU: "龙井茶", Quantity: 1, Metadata: jsontext.Value(`{"price":99.50}`)},
			{SKU: "龙井茶", Quantity: 2, Metadata: jsontext.Value(`{"price":74.50,"刻字":"福"}`)},
		}, o.Items)
		ship := rig.Step{Action: "ship", OrderID: c.OrderID, PackageID: "P1", Items: o.Unshipped, Metadata: jsontext.Value(`{"trackingNo":"SF1"}`)}
		mustPost(d, "/api/orders/"+c.OrderID+"/ship", string(ship.JSON()))
	}
	shipped := receiver.Await(orders, func(c rig.Call) bool { return c.Type == "OrderShipped" })
	assert.Contains(t, string(shipped[0].Body), `"metadata":{"trackingNo":"SF1"}`)
	rig.Eventually(t, func() error {
		stock := mustGet[warehouse.Stock](d, "/api/stock/龙井茶")
		return rig.Expect(stock.Shipped == 3*orders && stock.Reserved == 0, "the stock is %+v", stock)
	})
}

// copiesInRedis counts the places in the deployment's records and audit log that hold the text.
func copiesInRedis(d *rig.Deployment, text string) (copies int) {
	ctx := d.T.Context()
	for _, key := range d.DB.Keys(ctx, "of:"+d.DB.Env+":*").Val() {
		// Each of these is empty for a key of another type.
		all := fmt.Sprint(d.DB.HVals(ctx, key).Val(), d.DB.XRange(ctx, key, "-", "+").Val(), d.DB.ZRange(ctx, key, 0, -1).Val())
		copies += strings.Count(all, text)
	}
	return copies
}

func TestMetadataGoesOnlyWhereItIsNeeded(t *testing.T) {
	t.Parallel()
	const secret = "310101199001010000"
	crm := rig.NewReceiver(t)
	d, receiver := withWebhook(t, crm.As("services.crm", rig.Settings{"services.crm.webhook.omit": "buyer.idCard", "log.level": "debug"}))
	receiver.Refuse(http.StatusBadRequest, func(c rig.Call) bool { return c.Type == "OrderPaid" })
	const metadata = `"metadata":{"buyer":{"idCard":"` + secret + `","city":"上海"}}`
	mustPost(d, "/api/orders", `{"orderId":"O1","userId":"U","payAmount":1,`+metadata+`,"items":[{"sku":"A","quantity":1,`+metadata+`}]}`)
	mustPost(d, "/api/orders/O1/pay", `{`+metadata+`}`)

	for _, call := range crm.Await(2, anyCall) {
		assert.NotContains(t, string(call.Body), secret)
		assert.Contains(t, string(call.Body), `{"buyer":{"city":"上海"}}`)
	}
	assert.Contains(t, string(receiver.Await(2, anyCall)[1].Body), secret)
	d.AwaitHold("warehouse", "O1", inbox.Parked, 1)
	assert.NotContains(t, d.MustCtl("trace", "O1", "--json"), secret)
	d.MustCtl("parked", "skip", "O1", "--reason", "entered by hand")
	assert.Contains(t, string(rig.Report[[]store.Action](d, "audit")[0].Body), "OrderPaid")

	d.Publish(cloudEvent(d, "OrderPaid", 1, 1, `"payAmount":1,`+metadata)) // a dead letter, for its sequence number
	rig.Eventually(t, d.Drained)
	assert.Equal(t, 2, rig.Report[caseReport](d, "parked", "skip", "--all", "--reason", "sent by mistake").Done)

	d.AwaitHandled("crm", 2)
	shortenRetention(d)
	awaitTrimmed(d, "O1")
	assert.Equal(t, 3, copiesInRedis(d, secret), "the history alone has it, while the goods are not shipped")
	mustPost(d, "/api/orders/O1/ship", `{"packageId":"P1"}`)
	assert.Contains(t, string(receiver.Await(3, anyCall)[2].Body), secret)
	awaitTrimmed(d, "O1")
	assert.Zero(t, copiesInRedis(d, secret))
	assert.Equal(t, "A", mustGet[api.Order](d, "/api/orders/O1").Items[0].SKU)
	for _, r := range d.Replicas {
		assert.NotContains(t, r.Log(), secret, r.Name)
	}
}
