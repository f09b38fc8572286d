//go:build integration

package test

import (
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/inbox"
	"orderflow/test/rig"
)

func TestOnlyTheGatewayGetsThePhone(t *testing.T) {
	t.Parallel()
	gateway, crm := rig.NewReceiver(t), rig.NewReceiver(t)
	d := rig.Running(t, rig.SharedStack(t), gateway.As("services.notification", crm.As("services.crm", nil)))
	shop := d.Shop()
	orders := shop.Plan(40, rig.Shipped)
	orders[0].Steps[0].Phone = ""
	shop.Send(orders)
	shop.Check()

	assert.Zero(t, crm.Check(orders))
	crmIDs := map[string]bool{}
	for _, call := range crm.Calls() {
		assert.NotContains(t, string(call.Body), "phone")
		crmIDs[call.ID] = true
	}
	require.Len(t, gateway.Calls(), 39*2, "an SMS for the creation and the payment of each order with a phone")
	for _, call := range gateway.Calls() {
		assert.Regexp(t, `"phone":"\+86138\d+".*"text":"Order `+call.OrderID, string(call.Body))
		assert.False(t, crmIDs[call.ID], "services have different idempotency keys")
	}
	for _, r := range d.Replicas {
		assert.NotContains(t, r.Log(), "+86138")
		assert.NotContains(t, r.Log(), "whsec_")
	}
}

func TestAFailedPaymentIsRetriedBeforeTheShipment(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]rig.Answer{
		"HTTP 500": func(rig.Call, *http.Request) int { return http.StatusInternalServerError },
		"timeout":  func(_ rig.Call, r *http.Request) int { <-r.Context().Done(); return http.StatusGatewayTimeout },
	} {
		t.Run(name, func(t *testing.T) {
			d, receiver := withWebhook(t, rig.Settings{"services.warehouse.webhook.timeout": "1s"})
			receiver.Answer(func(c rig.Call, r *http.Request) int {
				if c.Type == "OrderPaid" && c.Attempt <= 3 {
					return fail(c, r)
				}
				return http.StatusOK
			})
			shop := d.Shop()
			shop.Send(shop.Plan(1, rig.Shipped))
			shop.Check()
			receiver.Check(shop.Orders)
			assert.GreaterOrEqual(t, d.Record("warehouse", shop.Orders[0].ID()).Receipts[1].Failures, 3)
		})
	}
	t.Run("panic", func(t *testing.T) {
		d := rig.Running(t, rig.SharedStack(t), quick(nil))
		require.NoError(t, d.Of("points")[0].Stop(rig.Patience))
		d.StartBuild(rig.Program("faulty"), "points")
		shop := d.Shop()
		shop.Send(shop.Plan(1, rig.Shipped))
		shop.Check()
		assert.Equal(t, 3, d.Record("points", shop.Orders[0].ID()).Receipts[1].Failures)
	})
	t.Run("Redis error", func(t *testing.T) {
		d := rig.Running(t, rig.SharedStack(t), quick(nil))
		shop := d.Shop()
		id := shop.Plan(1, rig.Shipped)[0].ID()
		totals := d.DB.ShardOf(id).Inbox("warehouse").Totals()
		require.NoError(t, d.DB.Set(t.Context(), totals, "in the way", 0).Err())
		shop.Send(shop.Orders)
		d.Of("warehouse")[0].AwaitProblem("WRONGTYPE")
		assert.Error(t, d.Drained(), "nothing that failed is acknowledged")
		require.NoError(t, d.DB.Del(t.Context(), totals).Err())
		shop.Check()
	})
}

func TestCallsStayWithinTheLimitsOfTheWholeService(t *testing.T) {
	t.Parallel()
	const concurrency, perSecond = 4, 40
	d, receiver := withWebhook(t, rig.Settings{"services.warehouse.webhook.concurrency": "4", "services.warehouse.webhook.rate": "40"})
	var running, most atomic.Int64
	crowded, crowd := make(chan struct{}), sync.Once{}
	receiver.Answer(func(rig.Call, *http.Request) int {
		now := running.Add(1)
		defer running.Add(-1)
		if most.Store(max(most.Load(), now)); now == concurrency {
			crowd.Do(func() { close(crowded) })
		}
		<-crowded
		return http.StatusOK
	})
	shop, start := d.Shop(), time.Now()
	shop.Send(shop.Plan(60, rig.Paid))
	shop.AwaitHandled("warehouse")
	assert.GreaterOrEqual(t, time.Since(start), 119*time.Second/perSecond, "120 calls cannot be faster than the rate allows")
	assert.EqualValues(t, concurrency, most.Load())
	shop.Check()
}

func TestUnderALowRateAHangingCallHoldsOnlyItsOwnOrder(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"services.warehouse.webhook.rate": "0.2", "services.warehouse.webhook.timeout": "10m"})
	first := sync.OnceValue(func() string { return receiver.Calls()[0].OrderID })
	holdCalls(t, receiver, func(c rig.Call) bool { return c.OrderID == first() })
	shop := d.Shop()
	shop.Send(shop.Plan(3, func(*rig.Order, *rand.Rand) {}))
	d.AwaitHandled("warehouse", 2)
}

func TestAHangingCallHoldsOnlyItsOwnOrder(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"rocketmq.queues": "1", "services.warehouse.webhook.timeout": "10m"})
	shop := d.Shop()
	hanging := shop.Plan(1, rig.Paid)
	release := holdCalls(t, receiver, func(c rig.Call) bool { return c.OrderID == hanging[0].ID() })
	shop.Send(hanging)
	shop.Send(shop.Plan(200, rig.Paid))
	d.AwaitHandled("warehouse", 400)
	d.AwaitHold("warehouse", hanging[0].ID(), inbox.Calling, 2)
	release()
	shop.Check()
	assert.Zero(t, receiver.Check(shop.Orders))
}

// holdCalls keeps the matching calls unanswered until it is released.
func holdCalls(t *testing.T, receiver *rig.Receiver, match func(rig.Call) bool) (release func()) {
	released := make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(release)
	receiver.Answer(func(c rig.Call, _ *http.Request) int {
		if match(c) {
			<-released
		}
		return http.StatusOK
	})
	return release
}

func TestAGracefulStopRepeatsNoCall(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, nil)
	shop, first := d.Shop(), d.Of("warehouse")[0]
	release := holdCalls(t, receiver, anyCall)
	shop.Send(shop.Plan(1, rig.Paid))
	receiver.Await(1, anyCall)

	require.NoError(t, first.Signal(syscall.SIGTERM))
	rig.Eventually(t, func() error {
		members, err := d.Admin.Members(t.Context(), "broker-a", d.Group("warehouse"))
		return rig.Expect(err == nil && len(members) == 0, "still in the group: %v %v", members, err)
	})
	release()
	rig.Eventually(t, func() error { return rig.Expect(first.PID() == 0, "still running") })
	require.NoError(t, first.Stop(0))
	assert.Len(t, d.Record("warehouse", shop.Orders[0].ID()).Receipts, 1, "the running call is recorded, and no other starts")

	require.NoError(t, first.Start(t.Context()))
	d.StartConsumer("warehouse")
	stop := shop.Trade(20, 20*time.Millisecond, rig.AnyLife)
	for range 2 {
		for _, r := range d.Of("warehouse") {
			receiver.Await(len(receiver.Calls())+200, anyCall)
			rig.Eventually(t, r.Readiness)
			require.NoError(t, r.Stop(rig.Patience))
			require.NoError(t, r.Start(t.Context()))
		}
	}
	stop()
	shop.Check()
	assert.Zero(t, receiver.Check(shop.Orders))
}

func TestACrashAfterTheCallRepeatsItUnderTheSameID(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"services.warehouse.webhook.timeout": "2s"})
	replica := d.Of("warehouse")[0]
	receiver.Answer(func(c rig.Call, _ *http.Request) int {
		if c.Type == "OrderPaid" && c.Attempt == 1 {
			replica.Kill()
		}
		return http.StatusOK
	})
	shop := d.Shop()
	shop.Send(shop.Plan(1, rig.Shipped))
	receiver.Await(2, func(c rig.Call) bool { return c.Status != 0 })
	d.StartConsumer("warehouse")
	shop.Check()
	assert.Equal(t, 1, receiver.Check(shop.Orders))
}

func TestAReplicaThatWakesPastItsLeaseDoesNothing(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"services.warehouse.webhook.timeout": "2s"})
	shop, sleeper := d.Shop(), d.Of("warehouse")[0]
	receiver.Answer(func(c rig.Call, _ *http.Request) int {
		if c.Type == "OrderPaid" && c.Attempt == 1 {
			assert.NoError(t, sleeper.Signal(syscall.SIGSTOP))
		}
		return http.StatusOK
	})
	shop.Send(shop.Plan(1, rig.Shipped))
	receiver.Await(2, func(c rig.Call) bool { return c.Status != 0 })

	// Handling these shows that the frozen replica's queues have moved too.
	other := d.StartConsumer("warehouse")
	shop.Send(shop.Plan(50, func(*rig.Order, *rand.Rand) {}))
	shop.AwaitHandled("warehouse")

	sleeper.Thaw()
	rig.Eventually(t, sleeper.Readiness)
	require.NoError(t, sleeper.Stop(rig.Patience))
	shop.Check()
	assert.Equal(t, 1, receiver.Check(shop.Orders))
	for _, receipt := range d.Record("warehouse", shop.Orders[0].ID()).Receipts[1:] {
		assert.Equal(t, other.Instance(), receipt.Replica)
	}
}
