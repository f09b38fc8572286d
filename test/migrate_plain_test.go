//go:build integration

package test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"orderflow/internal/api"
	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/naming"
	"orderflow/internal/ops"
	"orderflow/internal/service/finance"
	"orderflow/internal/service/points"
	"orderflow/internal/service/warehouse"
	"orderflow/test/rig"
)

// plainData has orders that came in the plain form, of which finance has read fewer than
// the other services. The file beside it tells their lives.
const plainData = "testdata/format-1-plain.json"

// planPlainData returns the data set's deployment, with a mapping that gives its refunds other ids than they had.
func planPlainData(t *testing.T, set *dataSet, receivers map[string]*rig.Receiver) *rig.Deployment {
	settings := with(with(released, readsMinor), rig.Settings{
		"rocketmq.queues":     "1",
		"plain_form.messages": `[{tag: REFUNDED, action: refund, fields: {orderId: orderId, refundId: "no", amount: amount}}]`,
	})
	for service, receiver := range receivers {
		receiver.As("services."+service, settings)
	}
	d := rig.Plan(t, rig.OwnStack(t), quick(settings))
	set.load(t, d.Settings["redis.url"])
	return d
}

// requireSums checks what every service must have of the data set's orders, whatever the broker has.
func requireSums(t *testing.T, d *rig.Deployment, paidOrders int64) {
	const refunded = 1000 + 2000 + 400 + 1000 + 2000
	rig.Eventually(t, func() error {
		cash := mustGet[finance.Ledger](d, "/api/ledger").Currencies["CNY"].Accounts["cash"].Balance
		return rig.Expect(cash == paidOrders*30000-refunded, "cash is %d", cash)
	})
	assert.EqualValues(t, 300-34, mustGet[points.Account](d, "/api/users/parts/points").Balance)
	for id, want := range map[string][2]int64{"parts": {1, 2}, "mixed": {2, 1}, "skipped": {3, 0}, "late": {3, 0}, "raced": {3, 0}, "timed": {3, 0}} {
		stock := mustGet[warehouse.Stock](d, "/api/stock/"+id)
		assert.Equal(t, want, [2]int64{stock.Reserved, stock.Shipped}, id)
		assert.Equal(t, []event.Count{{SKU: id, Quantity: want[0]}}, mustGet[api.Order](d, "/api/orders/"+id).Unshipped)
	}
}

func TestPlainFormOrdersGetAHistoryAndEachServiceWhatItLacked(t *testing.T) {
	t.Parallel()
	set := readDataSet(t, plainData)
	inWarehouse, inFinance := rig.NewReceiver(t), rig.NewReceiver(t)
	d := planPlainData(t, &set, map[string]*rig.Receiver{"warehouse": inWarehouse, "finance": inFinance})
	queue := firstQueue(d.Settings["rocketmq.topic"])
	require.NoError(t, d.Admin.PutTopic(t.Context(), queue.Broker, queue.Topic, 1))
	rig.Eventually(t, func() error { return d.Admin.Check(t.Context(), []naming.Queue{queue}) })
	d.PublishTo(queue, set.Messages...)
	rig.Eventually(t, func() error {
		end, err := d.Admin.MaxOffset(t.Context(), queue)
		return rig.Expect(end == int64(len(set.Messages)), "the queue ends at %d: %v", end, err)
	})
	for service, offset := range set.Offsets {
		require.NoError(t, d.Admin.CreateGroup(t.Context(), queue.Broker, d.Group(service)))
		require.NoError(t, d.Admin.Commit(t.Context(), d.Group(service), queue, offset))
	}
	require.Less(t, set.Offsets["finance"], set.Offsets["points"])

	_, err := d.Ctl("setup", "--plain_form.enabled=false")
	require.ErrorContains(t, err, "give it the deployment's plain_form settings")
	d.SetUp()
	d.StartAll(1)
	in := awaitIntake(d)
	requireSums(t, d, 9)
	assert.Equal(t, []int64{1, 2}, []int64{in.Early, in.DeadLetters}, "the early payment; the unknown event, and the cancellation that raced")
	assert.Equal(t, 2*len(d.Services), rig.Report[caseReport](d, "parked", "retry", "--all", "--state", "dead").Done)
	requireSums(t, d, 9) // one of those dead letters is a copy of a refund, for which the mapping finds an id

	calls := func(r *rig.Receiver, n int) (all []string) {
		for _, c := range r.Await(n, anyCall) {
			all = append(all, fmt.Sprint(c.OrderID, " ", c.Type, gjson.GetBytes(c.Body, "data.amount").Raw))
		}
		slices.Sort(all)
		return all
	}
	assert.Equal(t, []string{
		"late OrderCreated", "late OrderPaid", "late OrderRefunded1000", "late OrderRefunded2000", "parts OrderRefunded400",
		"raced OrderPaid", "unread OrderCreated", "unread OrderPaid",
	}, calls(inFinance, 8))
	d.AwaitHold("warehouse", "parked", inbox.Parked, 2)
	d.MustCtl("parked", "retry", "parked")
	assert.Equal(t, []string{"parked OrderPaid", "parked OrderShipped", "unread OrderCreated", "unread OrderPaid"}, calls(inWarehouse, 4))
	assert.Equal(t, set.CallID, inWarehouse.Await(2, func(c rig.Call) bool { return c.OrderID == "parked" })[0].ID)
	assert.Equal(t, "parts", rig.Report[ops.Trace](d, "trace", "pay-parts").OrderID)

	// The orders go on, in either form.
	d.Publish(plain("OrderCreated", `{"orderId":"early","userId":"early","payAmount":30000}`), plain("OrderShipped", `{"orderId":"parts"}`))
	mustPost(d, "/api/orders/late/refund", `{"refundId":"rest"}`)
	assert.EqualValues(t, 27000, mustGet[api.Order](d, "/api/orders/late").Events[4].Data.Amount)
	awaitIntake(d)
	rig.Eventually(t, d.Drained)
	for _, id := range []string{"parts", "parked", "mixed", "skipped", "late", "early"} {
		rig.Eventually(t, func() error {
			trace := rig.Report[ops.Trace](d, "trace", id)
			return rig.Expect(trace.Done, "%s: %s", id, trace.Verdict)
		})
	}
	d.MustCtl("reconcile")
	for _, shard := range d.DB.Shards {
		for _, service := range d.Services {
			lacking, err := d.DB.Lacking(t.Context(), shard, service)
			require.NoError(t, err)
			assert.Zero(t, lacking, "the digests of %s agree with the history's", service)
		}
	}
	assert.Zero(t, d.Stats("warehouse").Waiting+d.Stats("warehouse").Early)

	shortenRetention(d)
	awaitTrimmed(d, "parts", "mixed")
	assert.Empty(t, mustGet[inbox.Page](d, "/api/users/parts/messages").Messages)
}

func TestPlainFormOrdersMigrateFromTheRecordsAloneIfTheBrokerHasLostThem(t *testing.T) {
	t.Parallel()
	set := readDataSet(t, plainData)
	d := planPlainData(t, &set, nil)
	d.SetUp()
	d.StartAll(1)
	requireSums(t, d, 8)
	d.MustCtl("reconcile")
}

func TestAServiceThatIsOffDuringTheMigrationStillMakesItsCallsLater(t *testing.T) {
	t.Parallel()
	set, receiver := readDataSet(t, plainData), rig.NewReceiver(t)
	d := planPlainData(t, &set, map[string]*rig.Receiver{"finance": receiver})
	d.Settings["services.finance.enabled"] = "false"
	d.MustCtl("setup")
	d.Settings["services.finance.enabled"] = "true"
	d.SetUp()
	d.StartAll(1)
	d.MustCtl("replay", "--apply", "--service", "finance")
	requireSums(t, d, 8)
	receiver.Await(4, func(c rig.Call) bool { return c.OrderID == "late" })
}
