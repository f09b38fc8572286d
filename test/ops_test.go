//go:build integration

package test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/devstack"
	"orderflow/internal/inbox"
	"orderflow/internal/load"
	"orderflow/internal/ops"
	"orderflow/internal/store"
	"orderflow/test/rig"
)

// follow runs the command with which a trace ends.
func follow(d *rig.Deployment, orderID, why string) {
	d.T.Helper()
	trace := rig.Report[ops.Trace](d, "trace", orderID)
	require.Contains(d.T, trace.Verdict, why)
	assert.True(d.T, strings.HasSuffix(d.MustCtl("trace", orderID), trace.Command+"\n"))
	d.MustCtl(strings.Fields(trace.Command)[1:]...)
}

func TestATraceEndsInTheCommandThatFreesTheOrder(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"services.points.enabled": "true"})
	shop := d.Shop()
	o := shop.Plan(1, rig.Shipped)[0]
	receiver.Refuse(http.StatusUnprocessableEntity, paymentOf(o))
	shop.SendNext(shop.Orders)
	shop.SendNext(shop.Orders)
	d.AwaitHold("warehouse", o.ID(), inbox.Parked, 1)
	receiver.Answer(nil)
	follow(d, o.ID(), "warehouse has parked OrderPaid because the webhook answered 422")
	shop.Check()

	d.MustCtl("pause", "points", "--reason", "stock-taking")
	d.Of("points")[0].AwaitProblem("stock-taking")
	shop.SendNext(shop.Orders)
	shop.AwaitHandled("warehouse")
	assert.EqualValues(t, 2, d.Stats("points").Handled)
	follow(d, o.ID(), "has paused points")
	shop.Check()

	trace := rig.Report[ops.Trace](d, "trace", o.EventIDs[1])
	assert.True(t, trace.Done)
	require.Len(t, trace.Events, 3)
	paid := trace.Events[1]
	assert.Equal(t, []any{o.EventIDs[1], "broker-a", int64(1)}, []any{paid.Message.ID, paid.Message.Broker, paid.Message.Offset})
	assert.Equal(t, ops.Step{
		Service: "warehouse", Outcome: "called", Over: true, Time: paid.Steps[1].Time, Replica: d.Of("warehouse")[0].Instance(),
		Attempts: 2, WebhookID: receiver.Await(1, paymentOf(o))[0].ID,
	}, paid.Steps[1])
	_, err := d.Ctl("trace", "no-such-order")
	assert.ErrorContains(t, err, "no order or event has this id")
}

func TestAStrangersOrderCanBeTracedToo(t *testing.T) {
	t.Parallel()
	d, _ := withWebhook(t, readsMinor)
	d.Publish(plain("CREATED", `{"eventId":"java-1","orderId":"J1","userId":1,"payAmount":100}`), plain("SHIPPED", `{"orderId":"J1"}`))
	awaitIntake(d)
	d.AwaitHandled("warehouse", 1)

	trace := rig.Report[ops.Trace](d, "trace", "java-1")
	assert.Equal(t, []any{"J1", true, string(trace.Events[0].EventID)}, []any{trace.OrderID, trace.Foreign, trace.Events[0].Message.ID})
	assert.Contains(t, trace.Verdict, "(SHIPPED) is not allowed yet, because cannot ship this order")
	assert.Zero(t, rig.Report[ops.Reconciliation](d, "reconcile").Found)
}

func TestReconcileIsExactUnderTraffic(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), nil)
	shop := d.Shop()
	shop.Send(shop.Plan(2000, rig.AnyLife))
	id := shop.Orders[0].ID()
	keys := d.DB.ShardOf(id).Inbox("points")
	stop := shop.Trade(10, 20*time.Millisecond, rig.AnyLife)
	for range 3 {
		assert.Zero(t, rig.Report[ops.Reconciliation](d, "reconcile").Found)
	}

	require.NoError(t, d.DB.HIncrBy(t.Context(), keys.Totals(), "balance:U1", 1000).Err())
	require.NoError(t, d.DB.HSet(t.Context(), keys.Totals(), "balance:nobody", "junk").Err())
	output, err := d.Ctl("reconcile")
	assert.ErrorContains(t, err, "exit status 1")
	assert.Contains(t, output, "balance of U1 is off by +1000")
	assert.Equal(t, 2, rig.Report[ops.Reconciliation](d, "reconcile", "--repair").Repaired)
	stop()
	shop.Check()
	d.MustCtl("reconcile")
	assert.Len(t, rig.Report[[]store.Action](d, "audit"), 2)
}

func TestRepairAndReplayMendWhatABrokerLost(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	d := rig.Deploy(t, rig.OwnStack(t), receiver.As("services.warehouse", rig.Settings{"outbox.sweep_interval": "1h"}))
	d.StartProducer()
	shop := d.Shop()
	orders := shop.Plan(300, rig.AnyLife)
	shop.Send(orders)
	rig.Eventually(t, d.Published)
	loseBrokerDisk(d)
	d.MustCtl("setup")
	d.StartConsumers(1)

	one := []string{"replay", "--order", orders[0].ID(), "--service", "points"}
	lacking := ops.ReplayedService{Name: "points", Apply: len(orders[0].Steps)}
	assert.Equal(t, lacking, rig.Report[ops.Replayed](d, one...).Services[0])
	assert.Equal(t, lacking, rig.Report[ops.Replayed](d, append(one, "--apply")...).Services[0], "the preview wrote nothing")
	d.AwaitHandled("points", lacking.Apply)
	paid := rig.Report[ops.Replayed](d, "replay", "--type", "paid", "--service", "finance", "--from", "1h")
	assert.Equal(t, ops.ReplayedService{Name: "finance", Blocked: paid.Events}, paid.Services[0], "no payment goes before its order")

	assert.Equal(t, 4*shop.Events()-lacking.Apply, rig.Report[ops.Reconciliation](d, "reconcile", "--repair").Repaired)
	shop.Check()
	d.MustCtl("reconcile")

	for _, source := range []string{"history", "broker"} {
		for _, s := range rig.Report[ops.Replayed](d, "replay", "--apply", "--source", source).Services {
			assert.GreaterOrEqual(t, s.Duplicate, shop.Events())
			assert.Zero(t, s.Apply+s.Blocked)
		}
		totals := rig.Report[[]ops.Rebuilt](d, "replay", "--rebuild", "--source", source)
		assert.NotEmpty(t, totals)
		for _, total := range totals {
			assert.Equal(t, total.Stored, total.Replayed, total)
		}
	}
	shop.Check()
	assert.Zero(t, receiver.Check(shop.Orders))
	assert.Regexp(t, `(?m)^[1-9]\d* of these orders' \d+ totals differ`, d.MustCtl("replay", "--rebuild", "--points.minor_units.default=50"))
}

func TestDoctorNamesEachProblemAndItsFix(t *testing.T) {
	t.Parallel()
	stack := rig.IdleStack(t, map[string]string{"flushDiskType": "ASYNC_FLUSH"})
	require.NoError(t, stack.Start(t.Context()))
	d := rig.Deploy(t, stack, rig.NewReceiver(t).As("services.points", nil))
	require.NoError(t, d.DB.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err())
	nobody, err := devstack.FreeAddr(0)
	require.NoError(t, err)
	d.Settings["services.crm.webhook.url"], d.Settings["services.crm.webhook.secret"] = "http://"+nobody+"/?key=hush", "not base64"

	output, err := d.Ctl("doctor")
	require.Error(t, err)
	for _, want := range []string{
		"maxmemory-policy is \"allkeys-lru\"", "set flushDiskType=SYNC_FLUSH", d.Group("crm") + " is missing", "FAIL  services.crm.webhook.url",
		"FAIL  services.crm.webhook.secret", "ok    services.points.webhook.url", "ok    clocks", "ok    topic", "broker-a disk",
	} {
		assert.Contains(t, output, want)
	}
	assert.NotContains(t, output, "hush")
	assert.NotContains(t, output, "invalid syntax")
}

func TestLoadSendsWhatItReports(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), nil)
	_, err := d.Ctl("load")
	require.ErrorContains(t, err, "--yes")
	result := rig.Report[load.Result](d, "load", "--yes", "--rate=200", "--duration=2s", "--url", d.Client().URL)
	assert.Equal(t, 400, result.Events)
	d.AwaitHandled("finance", 400)
	assert.Equal(t, result.Orders, rig.Report[ops.Reconciliation](d, "reconcile").Orders)
}
