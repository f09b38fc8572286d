//go:build integration

package test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/inbox"
	"orderflow/internal/ops"
	"orderflow/internal/service/finance"
	"orderflow/internal/service/points"
	"orderflow/internal/store"
	"orderflow/test/rig"
)

func shortenRetention(d *rig.Deployment) {
	require.NoError(d.T, d.Of("")[0].Stop(rig.Patience))
	d.Settings["retention.after"] = "1s"
	d.StartProducer()
}

func awaitTrimmed(d *rig.Deployment, orderIDs ...string) {
	for _, id := range orderIDs {
		rig.Eventually(d.T, func() error { return rig.Expect(d.MustCtl("export", "--order", id) == "", "%s is whole", id) })
	}
}

func TestAnOldOrderShrinksAndStillWorks(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"services.points.enabled": "true", "services.notification.enabled": "true"})
	const create = `{"orderId":"O1","userId":"U","payAmount":20000,"phone":"13800000000","items":[{"sku":"A","quantity":1}]}`
	first := mustPost(d, "/api/orders", create)
	mustPost(d, "/api/orders/O1/pay", "")
	receiver.Refuse(http.StatusBadRequest, func(c rig.Call) bool { return c.OrderID == "parked" })
	mustPost(d, "/api/orders", `{"orderId":"parked","userId":"V","payAmount":1}`)
	d.AwaitHandled("warehouse", 2)
	d.AwaitHold("warehouse", "parked", inbox.Parked, 1)
	assert.Equal(t, 2, strings.Count(d.MustCtl("export", "--order", "O1"), `"specversion"`))

	shortenRetention(d)
	awaitTrimmed(d, "O1")
	assert.Empty(t, d.Record("points", "O1").Receipts)
	assert.Empty(t, mustGet[inbox.Page](d, "/api/users/U/messages").Messages)
	assert.Empty(t, mustGet[api.Order](d, "/api/orders/O1").Phone)
	assert.NotEmpty(t, d.MustCtl("export", "--order", "parked"), "an order that a service still needs stays whole")

	again := mustPost(d, "/api/orders?wait=delivered", create)
	assert.Equal(t, []any{true, first.EventID, api.Delivered}, []any{again.Duplicate, again.EventID, again.Downstream})
	rewind(d)
	mustPost(d, "/api/orders/O1/refund", `{"refundId":"R","amount":5000}`)
	d.AwaitHandled("points", 4)
	rig.Eventually(t, d.Drained)
	assert.EqualValues(t, 150, mustGet[points.Account](d, "/api/users/U/points").Balance)
	assert.Zero(t, d.Stats("points").DeadLetters)
	d.MustCtl("reconcile")
	assert.Len(t, rig.Report[ops.Trace](d, "trace", "O1").Events, 3)
}

func TestAServiceAddedLaterGetsWhatIsLeftOfAnOldOrderThatGoesOn(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.OwnStack(t), quick(rig.Settings{"services.finance.enabled": "false", "retention.after": "1s"}))
	shop, receiver := d.Shop(), rig.NewReceiver(t)
	orders := shop.Plan(2, rig.Shipped)
	shop.Send(orders)
	goesOn, stays := orders[0], orders[1]
	awaitTrimmed(d, goesOn.ID(), stays.ID())
	loseBrokerDisk(d)

	require.NoError(t, d.Of("")[0].Stop(rig.Patience))
	d.Settings["services.finance.enabled"], d.Settings["retention.after"] = "true", "1h"
	receiver.As("services.finance", d.Settings)
	d.MustCtl("setup")
	d.StartProducer()
	d.StartConsumer("finance")
	d.AwaitReady()
	mustPost(d, "/api/orders/"+goesOn.ID()+"/receive", "")
	goesOn.Then(rig.Step{Action: "receive"})
	d.AwaitHandled("finance", len(goesOn.Steps))
	d.MustCtl("reconcile")

	follow(d, stays.ID(), "Too old")
	d.AwaitHandled("finance", len(goesOn.Steps)+len(stays.Steps))
	cash := mustGet[finance.Ledger](d, "/api/ledger").Currencies["CNY"].Accounts["cash"].Balance
	assert.Equal(t, *goesOn.Steps[0].PayAmount+*stays.Steps[0].PayAmount, cash)
	calls := receiver.Calls()
	require.Len(t, calls, 1, "nothing is sent for the old events")
	assert.Equal(t, "OrderReceived", calls[0].Type)
}

func TestRetentionWaitsForAServiceThatTheProducerHasNotHeardOf(t *testing.T) {
	t.Parallel()
	d, _ := withWebhook(t, rig.Settings{"retention.after": "1s"})
	receiver := rig.NewReceiver(t)
	receiver.Refuse(http.StatusBadRequest, func(c rig.Call) bool { return c.OrderID == "parked" })
	receiver.As("services.crm", d.Settings)
	d.MustCtl("setup")
	d.StartConsumer("crm")

	mustPost(d, "/api/orders?wait=delivered", `{"orderId":"parked","userId":"U","payAmount":1}`)
	for _, id := range []string{"O1", "O2"} { // the second shows that a whole pass has run
		mustPost(d, "/api/orders", `{"orderId":"`+id+`","userId":"U","payAmount":1}`)
		awaitTrimmed(d, id)
	}
	assert.NotEmpty(t, d.MustCtl("export", "--order", "parked"))
}

func TestRetentionGoesOnPastADamagedOrder(t *testing.T) {
	t.Parallel()
	d, _ := withWebhook(t, nil)
	shop := d.Shop()
	shop.Send(shop.Plan(100, rig.Paid))
	shop.Check()
	shardOf := func(o *rig.Order) store.Shard { return d.DB.ShardOf(o.ID()) }
	slices.SortFunc(shop.Orders, func(a, b *rig.Order) int { return shardOf(a).Index - shardOf(b).Index })
	first, last := shop.Orders[0], shop.Orders[99]
	require.NoError(t, d.DB.HSet(t.Context(), shardOf(first).Orders(), first.ID(), "damaged").Err())
	shortenRetention(d)
	awaitTrimmed(d, last.ID())
}

func TestATrimmedOrderIsNotCreatedAgainInThePlainForm(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, with(readsMinor, rig.Settings{"retention.after": "1s"}))
	mustPost(d, "/api/orders", `{"orderId":"O10001","userId":"U","payAmount":19900}`)
	awaitTrimmed(d, "O10001")
	d.Publish(created("O10001"), paid("O10001"))
	assert.Equal(t, "OrderPaid", receiver.Await(2, anyCall)[1].Type)
	assert.EqualValues(t, 1, awaitIntake(d).Duplicates)
}
