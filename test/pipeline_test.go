//go:build integration

package test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/naming"
	"orderflow/test/rig"
)

const sampleOrder = `{"orderId":"O10001","userId":"U10001","payAmount":19900}`

func TestAnOrderIsDeliveredOnceToEachGroup(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.OwnStack(t), rig.Settings{"env": "dev", "rocketmq.topic": naming.DefaultTopic})
	d.StartConsumer("notification")
	d.AwaitReady()

	receipt, status, err := post(d, "/api/orders?wait=delivered", sampleOrder)
	require.NoError(t, err)
	assert.Equal(t, http.StatusAccepted, status)
	assert.Regexp(t, `^evt_[0-9a-f-]{36}$`, receipt.EventID)
	want := api.Receipt{
		OrderID: "O10001", Status: "created", Sequence: 1, Downstream: "DELIVERED", Topic: "order-event-topic",
		Tag: "OrderCreated", Key: "O10001", EventID: receipt.EventID, Destination: "order-event-topic:OrderCreated",
	}
	require.Len(t, receipt.Deliveries, len(d.Services))
	for i, service := range d.Services {
		instance := receipt.Deliveries[i].InstanceName
		assert.NotEmpty(t, instance)
		want.Deliveries = append(want.Deliveries, api.Delivery{
			ConsumerGroup: "dev-" + service + "-service-order-events", InstanceName: instance,
			Tag: "OrderCreated", Key: "O10001", EventID: receipt.EventID, OrderID: "O10001",
		})
	}
	assert.Equal(t, want, receipt)
	assert.Contains(t, mqadmin(d, "queryMsgByKey", "-t", "order-event-topic", "-k", "O10001"), receipt.EventID)

	again, status, err := post(d, "/api/orders?wait=delivered", sampleOrder)
	require.NoError(t, err)
	want.Duplicate = true
	assert.Equal(t, http.StatusOK, status)
	assert.Equal(t, want, again)
}

func TestEveryEventTakesEffectOnceEvenWhenAllComeAgain(t *testing.T) {
	d := rig.Deploy(t, rig.SharedStack(t), nil)
	d.StartAll(2)
	shop := d.Shop()
	shop.Send(shop.Plan(20_000, rig.AnyLife))
	shop.Check()

	rewind(d)
	shop.Check()
	for _, service := range d.Services {
		assert.GreaterOrEqual(t, d.Stats(service).Duplicates, int64(shop.Events()), service)
	}
}

// Without the inbox's records, the same redelivery must fail the check.
func TestTheStandardCheckNoticesADoubledEffect(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), nil)
	shop := d.Shop()
	shop.Send(shop.Plan(50, rig.Paid))
	shop.Check()

	id := shop.Orders[0].ID()
	keys := d.DB.ShardOf(id).Inbox("points")
	require.NoError(t, d.DB.HDel(t.Context(), keys.Records(), id).Err())
	require.NoError(t, d.DB.HIncrBy(t.Context(), keys.Stats(), "handled", -2).Err())
	rewind(d)
	rig.Eventually(t, d.Drained)
	assert.ErrorContains(t, shop.Verify(), "points: got {UserID:"+shop.Orders[0].Steps[0].UserID)
}

// rewind stops the consumers, sets every group's offsets to zero, and starts them.
func rewind(d *rig.Deployment) {
	for _, r := range d.Consumers() {
		require.NoError(d.T, r.Stop(rig.Patience), "SIGTERM must be a clean stop")
	}
	for _, service := range d.Services {
		for _, q := range d.DB.Layout().Queues {
			require.NoError(d.T, d.Admin.Commit(d.T.Context(), d.Group(service), q, 0))
		}
	}
	for _, r := range d.Consumers() {
		require.NoError(d.T, r.Start(d.T.Context()))
	}
}

func TestTwoEnvironmentsShareABrokerAndARedis(t *testing.T) {
	t.Parallel()
	var deployments []*rig.Deployment
	var shops []*rig.Shop
	for i, env := range []string{"dev", "test"} {
		d := rig.Running(t, rig.SharedStack(t), rig.Settings{"env": env, "rocketmq.topic": naming.DefaultTopic})
		shop := d.Shop()
		shop.Users += i // the same order ids, with other contents
		deployments, shops = append(deployments, d), append(shops, shop)
	}
	shops[0].Send(shops[0].Plan(300, rig.AnyLife))
	shops[1].Send(shops[1].Plan(200, rig.Paid))
	for _, d := range deployments {
		rig.Eventually(t, d.Published)
	}
	for i, d := range deployments {
		shops[i].Check()
		stats := d.Stats("points")
		assert.GreaterOrEqual(t, stats.OtherEnv, int64(shops[1-i].Events()))
		assert.Zero(t, stats.DeadLetters)
	}
}

func TestAWaitSaysOnlyWhatIsKnown(t *testing.T) {
	t.Parallel()
	d := rig.Deploy(t, rig.SharedStack(t), nil)
	d.StartProducer()
	d.StartConsumer("points")
	d.AwaitReady()

	assert.Equal(t, api.Accepted, mustPost(d, "/api/orders", sampleOrder).Downstream)
	assert.Equal(t, api.Published, mustPost(d, "/api/orders?wait=published", sampleOrder).Downstream)
	d.AwaitHandled("points", 1)
	receipt := mustPost(d, "/api/orders?wait=delivered", sampleOrder)
	assert.Equal(t, api.Published, receipt.Downstream)
	require.Len(t, receipt.Deliveries, 1)
	assert.Equal(t, d.Group("points"), receipt.Deliveries[0].ConsumerGroup)
}
