//go:build integration

package test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/ops"
	"orderflow/internal/web"
	"orderflow/test/rig"
)

func TestAFrozenProducersLateSendsChangeNothing(t *testing.T) {
	t.Parallel()
	stack := rig.SharedStack(t)
	broker := rig.NewWire(t, stack.BrokerAddr)
	d := rig.Deploy(t, stack, nil)
	d.StartConsumers(1)
	d.Settings["rocketmq.name_servers"] = broker.Advertising(t, stack.NameServerAddr).Addr
	sleeper := d.StartProducer()
	d.AwaitReady()
	shop := d.Shop()
	awaitFlow(d, shop)

	// It holds every lease, and is frozen with a batch of each shard under way.
	broker.LoseReplies()
	backlog := shop.Plan(3000, rig.Shipped)
	shop.Send(backlog)
	sleeper.Freeze()
	broker.Cut()
	d.StartProducer()
	d.StartProducer()
	shop.AwaitHandled(d.Services...)

	sleeper.Thaw()
	d.AwaitReady()
	awaitFlow(d, shop)
	shop.Check()
	requireOneQueueInSequence(d, backlog)
}

func TestQueuesFollowTheReplicas(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"services.warehouse.webhook.timeout": "3s"})
	shop := d.Shop()
	stop := shop.Trade(20, 50*time.Millisecond, rig.AnyLife)
	probes := 0
	// Each queue must come to be served, and by one of n replicas.
	awaitOwners := func(n int) {
		rig.Eventually(t, func() error {
			owners, queues := map[string]bool{}, map[int]string{}
			calls := receiver.Await(max(probes, len(receiver.Calls()))+600, anyCall)
			probes = len(calls)
			for _, call := range calls[len(calls)-600 : len(calls)-100] {
				for _, receipt := range d.Record("warehouse", call.OrderID).Receipts {
					if owner, seen := queues[receipt.Position.Queue]; seen && owner != receipt.Replica {
						return fmt.Errorf("queue %d has two owners", receipt.Position.Queue)
					}
					owners[receipt.Replica], queues[receipt.Position.Queue] = true, receipt.Replica
				}
			}
			return rig.Expect(len(queues) == 16 && len(owners) == n, "%d queues move, on %d replicas", len(queues), len(owners))
		})
	}
	d.StartConsumer("warehouse")
	d.StartConsumer("warehouse")
	awaitOwners(3)
	members, err := d.Admin.Members(t.Context(), "broker-a", d.Group("warehouse"))
	require.NoError(t, err)
	assert.Len(t, members, 3)

	require.NoError(t, d.Of("warehouse")[0].Stop(rig.Patience))
	awaitOwners(2)
	d.Of("warehouse")[1].Kill()
	awaitOwners(1)
	stop()
	shop.Check()
	receiver.Check(shop.Orders)
}

func TestEveryQueueResumesAfterRocketMQRestarts(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.OwnStack(t), nil)
	shop := d.Shop()
	stop := shop.Trade(20, 50*time.Millisecond, rig.AnyLife)
	for range 2 {
		rig.Restart(t, d.Stack.Broker)
		d.AwaitHandled("points", int(d.Stats("points").Handled)+1000)
		rig.Restart(t, d.Stack.NameServer)
	}
	stop()
	shop.Check()
	d.AwaitReady()
}

func TestWithoutRedisNothingIsAcceptedAcknowledgedOrParked(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	d := rig.Running(t, rig.OwnStack(t), receiver.As("services.warehouse", quick(rig.Settings{"consumer.grace": "2s"})))
	shop := d.Shop()
	stop := shop.Trade(100, 10*time.Millisecond, rig.AnyLife)
	d.AwaitHandled("warehouse", 1000)

	d.Stack.Redis.Kill()
	_, _, err := post(d, "/api/orders", sampleOrder)
	problem, _ := errors.AsType[*web.Problem](err)
	require.NotNil(t, problem, err)
	assert.Equal(t, http.StatusServiceUnavailable, problem.Status)
	for _, r := range d.Replicas {
		r.AwaitProblem("Redis")
	}
	for _, r := range []*rig.Replica{d.Of("")[0], d.Of("warehouse")[0]} {
		require.NoError(t, r.Stop(rig.Patience))
		require.NoError(t, r.Start(t.Context()))
	}
	require.NoError(t, d.Stack.Redis.Start(t.Context()))
	d.AwaitReady()
	stop()
	shop.Check()
	receiver.Check(shop.Orders)
}

func TestProgramsWaitForTheirServersAndSayWhy(t *testing.T) {
	t.Parallel()
	stack := rig.IdleStack(t, nil)
	d := rig.Plan(t, stack, nil)
	d.StartProducer()
	d.StartConsumers(1)
	awaitAll := func(texts ...string) {
		for _, r := range d.Replicas {
			r.AwaitProblem(texts...)
		}
	}
	awaitAll("Redis", stack.RedisAddr)
	require.NoError(t, stack.Start(t.Context()))
	awaitAll("orderctl setup")
	d.SetUp()
	d.AwaitReady()

	stack.Broker.Kill()
	stack.NameServer.Kill()
	for _, r := range d.Replicas {
		rig.Restart(t, r.Process)
	}
	awaitAll("name server", stack.NameServerAddr)
	assert.Contains(t, d.Of("points")[0].Log(), "waiting for=RocketMQ")
	require.NoError(t, stack.NameServer.Start(t.Context()))
	require.NoError(t, stack.Broker.Start(t.Context()))
	d.AwaitReady()
	shop := d.Shop()
	awaitFlow(d, shop)
	shop.Check()
}

func TestAnUnreachableAdvertisedAddressIsNamed(t *testing.T) {
	t.Parallel()
	stack := rig.SharedStack(t)
	d := rig.Deploy(t, stack, nil)
	broker := rig.NewWire(t, stack.BrokerAddr)
	d.Settings["rocketmq.name_servers"] = broker.Advertising(t, stack.NameServerAddr).Addr
	broker.LoseReplies()
	d.StartProducer().AwaitProblem(broker.Addr, "brokerIP1")
	d.StartConsumer("points").AwaitProblem(broker.Addr, "brokerIP1")
}

func TestEventsWaitInTheOutboxWhileTheBrokerRefusesWrites(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.OwnStack(t), rig.Settings{"alerts.after": "1s"})
	shop := d.Shop()
	awaitFlow(d, shop)
	limitMessages := func(bytes string) {
		mqadmin(d, "updateBrokerConfig", "-b", d.Stack.BrokerAddr, "-k", "maxMessageSize", "-v", bytes)
	}
	limitMessages("10") // it now refuses every send, as it does on a full disk
	shop.Send(shop.Plan(100, rig.Paid))
	rig.Eventually(t, func() error {
		status := rig.Report[ops.Status](d, "status")
		return rig.Expect(status.Outbox.Events == 200 && len(status.Alerts) == 1 && status.Alerts[0].Name == "outbox-stuck" &&
			strings.Contains(status.Alerts[0].Text, "send to broker-a"), "%+v", status)
	})
	limitMessages("4194304")
	shop.Check()
}

func TestTheLargestOrderFlowsAndALargerOneIsRefused(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), rig.Settings{"rocketmq.queues": "1"})
	shop := d.Shop()
	largest := shop.Plan(20, func(o *rig.Order, random *rand.Rand) {
		o.Steps[0].Items = nil
		for i := range 1000 {
			o.Steps[0].Items = append(o.Steps[0].Items, rig.Item{SKU: fmt.Sprintf("%s%04d", strings.Repeat(`"`, 124), i), Quantity: 1e9})
		}
		rig.Shipped(o, random)
	})
	larger := largest[0].Steps[0]
	larger.OrderID, larger.Items = "larger", append(larger.Items, rig.Item{SKU: "one more", Quantity: 1})
	_, status, _ := post(d, "/api/orders", string(larger.JSON()))
	assert.Equal(t, http.StatusUnprocessableEntity, status)

	shop.Send(largest)
	shop.Send(shop.Plan(100, rig.Paid))
	shop.Check()
}

func TestABrokerThatLostItsDiskHealsUnaided(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.OwnStack(t), quick(nil))
	shop := d.Shop()
	awaitFlow(d, shop)

	points := d.Of("points")[0]
	require.NoError(t, points.Stop(rig.Patience))
	orders := shop.Plan(500, rig.Shipped)
	shop.SendNext(orders)
	shop.SendNext(orders)
	rig.Eventually(t, d.Published)
	loseBrokerDisk(d)

	// Half of the orders now have a gap. The others have only lost their last events.
	shop.SendNext(orders[:250])
	require.NoError(t, points.Start(t.Context()))
	shop.Check()
}

func brokerStore(d *rig.Deployment) string {
	return filepath.Join(filepath.Dir(d.Stack.Broker.PIDFile), "rocketmq", "store")
}

func loseBrokerDisk(d *rig.Deployment) {
	d.Stack.Broker.Kill()
	store := brokerStore(d)
	require.DirExists(d.T, store)
	require.NoError(d.T, os.RemoveAll(store))
	require.NoError(d.T, d.Stack.Broker.Start(d.T.Context()))
}
