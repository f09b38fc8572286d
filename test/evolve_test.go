//go:build integration

package test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/service/points"
	"orderflow/test/rig"
)

func cloudEvent(d *rig.Deployment, eventType string, seq, version int, data string) event.Message {
	return event.Message{ID: uuid.NewString(), Tag: eventType, Key: "O1", Body: fmt.Appendf(nil,
		`{"specversion":"1.0","id":"e%d","source":"/orderflow/%s","type":%q,"subject":"O1","time":%q,"orderseq":%d,"dataversion":%d,"data":%s}`,
		seq, d.DB.Env, eventType, event.TimeOf(time.Now()), seq, version, `{"orderId":"O1","userId":"U","currency":"CNY",`+data+`}`)}
}

func TestANewerEventWaitsForABuildThatKnowsIt(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), quick(nil))
	d.Publish(
		cloudEvent(d, "OrderCreated", 1, 2, `"total":19900`),
		cloudEvent(d, "OrderGiftWrapped", 2, 1, `"paper":"red"`),
		cloudEvent(d, "OrderPaid", 3, 1, `"payAmount":19900`),
	)
	d.AwaitHold("points", "O1", inbox.Unknown, 3)
	assert.Contains(t, d.MustCtl("status"), "upgrade the service, or list the type in services.points.ignore_types")

	require.NoError(t, d.Of("points")[0].Stop(rig.Patience))
	upgraded := d.StartBuild(rig.Program("faulty"), "points")
	d.AwaitHold("points", "O1", inbox.Unknown, 2)
	assert.EqualValues(t, 199, mustGet[points.Account](d, "/api/users/U/points").Pending)

	upgraded.Kill()
	d.Settings["services.points.ignore_types"] = "OrderGiftWrapped"
	d.StartConsumer("points")
	d.AwaitHandled("points", 3)
	assert.Equal(t, points.Account{UserID: "U", Balance: 199}, mustGet[points.Account](d, "/api/users/U/points"))
}

func TestAServiceAddedLaterCatchesUpInSilence(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), rig.Settings{"services.finance.enabled": "false"})
	shop, receiver := d.Shop(), rig.NewReceiver(t)
	shop.Send(shop.Plan(200, rig.AnyLife))

	d.Settings["services.finance.enabled"], d.Services = "true", append(d.Services, "finance")
	receiver.As("services.finance", d.Settings)
	d.MustCtl("setup")
	d.StartConsumer("finance")
	later := shop.Plan(5, rig.Paid)
	shop.Send(later)
	shop.Check()
	receiver.Check(later)
	assert.Len(t, receiver.Calls(), 10)
}

func TestMovingToAnotherTopicAndQueueCountKeepsTheOrder(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), rig.Settings{"rocketmq.queues": "4", "outbox.sweep_interval": "1h"})
	shop, old := d.Shop(), d.DB.Layout().Topic()
	relayout := func(settings rig.Settings) {
		maps.Copy(d.Settings, settings)
		d.MustCtl("setup", "--relayout")
		require.NoError(t, d.DB.Refresh(t.Context()))
		// The producer has followed once a new queue gets messages.
		newest := d.DB.Layout().Queues[len(d.DB.Layout().Queues)-1]
		rig.Eventually(t, func() error {
			shop.Send(shop.Plan(20, rig.Paid))
			end, err := d.Admin.MaxOffset(t.Context(), newest)
			return rig.Expect(err == nil && end > 0, "nothing on %s: %v", newest, err)
		})
	}
	for _, r := range d.Consumers() {
		require.NoError(t, r.Stop(rig.Patience))
	}
	orders := shop.Plan(200, rig.Shipped)
	shop.SendNext(orders)
	relayout(rig.Settings{"rocketmq.queues": "7"})
	shop.SendNext(orders)
	relayout(rig.Settings{"rocketmq.topic": old + "-2", "rocketmq.extra_topics": old})
	shop.SendNext(orders)
	d.StartConsumers(1)
	shop.Check()

	// Running consumers follow too.
	relayout(rig.Settings{"rocketmq.queues": "16"})
	relayout(rig.Settings{"rocketmq.topic": old + "-3"})
	shop.Check()
}

func TestGlobalOrderHoldsAcrossOrdersAndStopsAtAFailure(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"ordering": "global", "services.points.enabled": "true"})
	d.StartConsumer("warehouse")
	require.Len(t, d.DB.Layout().Queues, 1)
	shop := d.Shop()
	orders := shop.Plan(100, rig.Paid)
	receiver.Refuse(http.StatusUnprocessableEntity, paymentOf(orders[40]))
	shop.SendNext(orders)
	shop.SendNext(orders)

	d.AwaitHold("warehouse", orders[40].ID(), inbox.Parked, 1)
	shop.AwaitHandled("points")
	for _, r := range d.Of("warehouse") {
		require.NoError(t, r.Stop(rig.Patience))
		require.NoError(t, r.Start(t.Context()))
	}
	rig.Eventually(t, func() error { return rig.Expect(d.Stats("warehouse").Duplicates > 0, "not delivered again yet") })
	assert.EqualValues(t, 140, d.Stats("warehouse").Handled)

	receiver.Answer(nil)
	d.MustCtl("parked", "retry", orders[40].ID())
	shop.Check()
	var accepted, called []string
	for step := range 2 {
		for _, o := range orders {
			accepted = append(accepted, o.EventIDs[step])
		}
	}
	for _, call := range receiver.Calls() {
		called = append(called, call.EventID)
	}
	assert.Equal(t, accepted, slices.Compact(called))
}
