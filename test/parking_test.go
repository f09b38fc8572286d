//go:build integration

package test

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/ops"
	"orderflow/internal/service/warehouse"
	"orderflow/internal/store"
	"orderflow/test/rig"
)

func paymentOf(o *rig.Order) func(rig.Call) bool {
	return func(c rig.Call) bool { return c.OrderID == o.ID() && c.Type == "OrderPaid" }
}

func TestOneBadOrderStopsOnlyItself(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"rocketmq.queues": "1"})
	shop := d.Shop()
	bad := shop.Plan(1, rig.Shipped)[0]
	receiver.Refuse(http.StatusInternalServerError, paymentOf(bad))
	shop.Send([]*rig.Order{bad})

	// With no other order to compare, failures are not held against it.
	receiver.Await(8, paymentOf(bad))
	replica := d.Of("warehouse")[0]
	require.NoError(t, replica.Stop(rig.Patience))
	before := d.AwaitHold("warehouse", bad.ID(), inbox.Retrying, 2).Hold.Failures
	require.NoError(t, replica.Start(t.Context()))

	shop.Send(shop.Plan(1000, rig.Paid))
	stop := shop.Trade(1, 20*time.Millisecond, rig.Paid)
	hold := d.AwaitHold("warehouse", bad.ID(), inbox.Parked, 2).Hold
	stop()
	d.AwaitHandled("warehouse", shop.Events()-2)
	assert.GreaterOrEqual(t, hold.Failures, before+4, "a restart does not reset the attempts")
	assert.Len(t, receiver.Await(1, paymentOf(bad)), hold.Failures)

	shown := d.MustCtl("parked", "show", bad.ID())
	assert.Contains(t, shown, "the webhook answered 500")
	assert.Contains(t, shown, bad.EventIDs[2])

	receiver.Answer(nil)
	d.MustCtl("parked", "retry", "--all", "--service", "warehouse", "--cause", "500")
	shop.Check()
	assert.Zero(t, receiver.Check(shop.Orders))
}

func TestTwoOperatorsRetryAtOnce(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"services.points.enabled": "true"})
	shop := d.Shop()
	o := shop.Plan(1, func(o *rig.Order, _ *rand.Rand) {
		o.Then(rig.Step{Action: "pay"}).Then(rig.Step{Action: "refund", RefundID: "R1", Amount: o.Steps[0].PayAmount})
	})[0]
	receiver.Refuse(http.StatusUnprocessableEntity, paymentOf(o))
	shop.Send(shop.Orders)
	assert.Equal(t, 1, d.AwaitHold("warehouse", o.ID(), inbox.Parked, 2).Hold.Failures)

	receiver.Answer(nil)
	var terminals sync.WaitGroup
	for range 2 {
		terminals.Go(func() {
			_, err := d.Ctl("parked", "retry", o.ID())
			assert.NoError(t, err)
		})
	}
	terminals.Wait()
	shop.Check()
	assert.Zero(t, receiver.Check(shop.Orders))
}

func TestASkipMovesTheOrderOnWithoutEffects(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, nil)
	shop := d.Shop()
	o := shop.Plan(1, rig.Shipped)[0]
	receiver.Refuse(http.StatusBadRequest, paymentOf(o))
	shop.Send(shop.Orders)
	d.AwaitHold("warehouse", o.ID(), inbox.Parked, 2)

	_, err := d.Ctl("parked", "skip", o.ID())
	require.ErrorContains(t, err, "needs --reason")
	_, err = d.Ctl("parked", "retry", "no-such-order")
	require.ErrorContains(t, err, "there is no order")
	assert.Equal(t, 1, rig.Report[caseReport](d, "parked", "skip", "--all", "--dry-run").Matched)
	assert.Equal(t, 1, rig.Report[caseReport](d, "parked", "skip", o.ID(), "--reason", "booked by hand", "--by", "night shift").Done)

	shop.AwaitHandled("warehouse")
	item := o.Steps[0].Items[0]
	stock, err := rig.Get[warehouse.Stock](d, "/api/stock/"+item.SKU)
	require.NoError(t, err)
	assert.Equal(t, []int64{0, item.Quantity}, []int64{stock.Reserved, stock.Shipped}, "what was never reserved is not released")

	audit := rig.Report[[]store.Action](d, "audit")
	require.Len(t, audit, 1)
	assert.Equal(t, []string{"skip", "night shift", "booked by hand", o.EventIDs[1]}, []string{audit[0].What, audit[0].Name, audit[0].Reason, audit[0].Subject})
	assert.NotZero(t, audit[0].Time)
}

func TestUnreadableMessagesAreKeptAndTheQueueMovesOn(t *testing.T) {
	t.Parallel()
	d, _ := withWebhook(t, rig.Settings{"rocketmq.queues": "1"})
	causes := map[string]string{
		"{\x1b[2Jnot JSON": "invalid JSON",
		"":                 "the body is empty",
		`{"specversion":"1.0","id":"e","source":"/orderflow/` + d.DB.Env + `","type":"OrderPaid"}`: "order id",
	}
	var messages []event.Message
	for body := range causes {
		messages = append(messages, event.Message{ID: uuid.NewString(), Tag: "OrderPaid", Key: "K", Body: []byte(body)})
	}
	d.Publish(messages...)
	shop := d.Shop()
	shop.Send(shop.Plan(10, rig.Paid))
	shop.Check()

	letters := rig.Report[caseReport](d, "parked", "list").Cases
	require.Len(t, letters, len(causes))
	for _, letter := range letters {
		require.Contains(t, causes, letter.Messages[0].Body)
		assert.Contains(t, letter.Cause, causes[letter.Messages[0].Body])
	}
	assert.NotContains(t, d.MustCtl("parked", "show", "K"), "\x1b")
	assert.Zero(t, rig.Report[caseReport](d, "parked", "retry", "--all").Done)
	assert.Equal(t, 1, rig.Report[caseReport](d, "parked", "skip", letters[0].LetterID, "--reason", "junk").Done)
	assert.EqualValues(t, 2, d.Stats("warehouse").DeadLetters)
}

// notices returns the alert webhook's calls as "type name".
func notices(t *testing.T, hook *rig.Receiver) (all []string) {
	for _, call := range hook.Calls() {
		var notice ops.Notice
		require.NoError(t, json.Unmarshal(call.Body, &notice))
		all = append(all, strings.TrimPrefix(notice.Type, "alert.")+" "+notice.Data.Name)
	}
	return all
}

func TestAnOutageIsWaitedOutAndIsOneAlert(t *testing.T) {
	t.Parallel()
	hook := rig.NewReceiver(t)
	d, receiver := withWebhook(t, hook.As("alerts", rig.Settings{"rocketmq.queues": "1", "services.points.enabled": "true"}))
	receiver.Refuse(http.StatusInternalServerError, anyCall)
	shop := d.Shop()
	shop.Send(shop.Plan(2000, rig.Paid))

	shop.AwaitHandled("points")
	d.Of("warehouse")[0].AwaitProblem("outage", "500")
	hook.Await(1, anyCall)
	receiver.Await(len(receiver.Calls())+20, anyCall) // it keeps probing
	status := rig.Report[ops.Status](d, "status").Services[1]
	assert.Greater(t, status.Lag, int64(1024), "the backlog stays on the broker")
	assert.NotZero(t, status.LagSince)

	receiver.Answer(nil)
	shop.Check()
	receiver.Check(shop.Orders)
	assert.Zero(t, d.Stats("warehouse").DeadLetters)
	hook.Await(2, anyCall)
	assert.Equal(t, []string{"firing service-paused", "resolved service-paused"}, notices(t, hook))
}

func TestARunOfBadOrdersCannotPauseAServiceForGood(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, nil)
	shop := d.Shop()
	bad := shop.Plan(60, rig.Paid)
	receiver.Refuse(http.StatusUnprocessableEntity, func(c rig.Call) bool { return c.OrderID <= bad[59].ID() })
	shop.Send(bad)
	d.Of("warehouse")[0].AwaitProblem("outage")

	stop := shop.Trade(1, 50*time.Millisecond, rig.Paid)
	for _, o := range bad {
		d.AwaitHold("warehouse", o.ID(), inbox.Parked, 2)
	}
	stop()
	d.AwaitHandled("warehouse", shop.Events()-120)
}

func TestAServicePausesAtItsWaitingLimit(t *testing.T) {
	t.Parallel()
	hook := rig.NewReceiver(t)
	d, receiver := withWebhook(t, hook.As("alerts", rig.Settings{"consumer.max_waiting": "10"}))
	receiver.Refuse(http.StatusUnprocessableEntity, anyCall)
	shop := d.Shop()
	shop.Send(shop.Plan(10, func(*rig.Order, *rand.Rand) {}))
	d.Of("warehouse")[0].AwaitProblem("consumer.max_waiting")

	receiver.Answer(nil)
	shop.Send(shop.Plan(50, rig.Paid))
	d.Of("warehouse")[0].AwaitProblem("has not moved")
	assert.Zero(t, d.Stats("warehouse").Handled)
	assert.ElementsMatch(t, []string{"firing orders-parked", "firing service-paused"}, notices(t, hook))

	assert.Equal(t, 10, rig.Report[caseReport](d, "parked", "retry", "--all").Done)
	shop.Check()
}
