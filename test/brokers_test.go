//go:build matrix

package test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/devstack"
	"orderflow/internal/naming"
	"orderflow/internal/ops"
	"orderflow/test/rig"
)

// messagesOn counts the messages that a broker holds for the deployment.
func messagesOn(d *rig.Deployment, broker string) (n int64) {
	require.NoError(d.T, d.DB.Refresh(d.T.Context()))
	for _, q := range naming.ByBroker(d.DB.Layout().Queues)[broker] {
		end, err := d.Admin.MaxOffset(d.T.Context(), q)
		require.NoError(d.T, err)
		n += end
	}
	return n
}

func TestABrokerIsAddedUnderTraffic(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.OwnStack(t), quick(nil))
	shop := d.Shop()
	straddling := shop.Plan(200, rig.Shipped)
	shop.SendNext(straddling)
	stop := shop.Trade(10, 100*time.Millisecond, rig.AnyLife)

	added, err := d.Stack.AddBroker("broker-b")
	require.NoError(t, err)
	require.NoError(t, added.Start(t.Context()))
	rig.Eventually(t, func() error {
		brokers, err := d.Admin.Brokers(t.Context())
		return rig.Expect(len(brokers) == 2, "the brokers are %v: %v", brokers, err)
	})
	d.MustCtl("setup", "--relayout")
	rig.Eventually(t, func() error { return rig.Expect(messagesOn(d, "broker-b") > 0, "broker-b gets nothing") })
	stop()
	shop.Send(straddling)
	shop.Check()
	assert.Len(t, naming.ByBroker(d.DB.Layout().Queues)["broker-b"], 8)
}

func TestEventsStrandedOnALostBrokerStillTakeEffect(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.TwoBrokers(t), quick(rig.Settings{"rocketmq.failover_after": "2s"}))
	shop := d.Shop()
	awaitFlow(d, shop)

	points := d.Of("points")[0]
	require.NoError(t, points.Stop(rig.Patience))
	before, orders := messagesOn(d, "broker-b"), shop.Plan(200, rig.Shipped)
	shop.SendNext(orders)
	shop.SendNext(orders)
	rig.Eventually(t, d.Published)
	require.Greater(t, messagesOn(d, "broker-b"), before)
	d.Stack.Brokers[1].Kill()
	d.Stack.NameServers[0].Kill()

	// Half of the orders go on, and show a gap. The others have only lost their last events.
	shop.SendNext(orders[:100])
	require.NoError(t, points.Start(t.Context()))
	awaitFlow(d, shop)
	shop.Check()
	assert.Equal(t, []string{"broker-b"}, d.DB.Layout().Down)
	assert.Contains(t, fmt.Sprint(rig.Report[ops.Status](d, "status").Alerts), "shards-moved")
	d.AwaitReady()
}

func TestEventsWaitInTheOutboxWhileTheSyncSlaveIsDown(t *testing.T) {
	t.Parallel()
	settings := devstack.SyncMaster()
	settings["slaveTimeout"] = "1000"
	stack := rig.IdleStack(t, settings)
	slave, err := stack.AddSlave()
	require.NoError(t, err)
	require.NoError(t, stack.Start(t.Context()))
	d := rig.Running(t, stack, quick(rig.Settings{"alerts.after": "1s"}))
	shop := d.Shop()
	awaitFlow(d, shop)
	rig.Eventually(t, d.Published)

	slave.Kill()
	shop.Send(shop.Plan(50, rig.Paid))
	rig.Eventually(t, func() error {
		status := rig.Report[ops.Status](d, "status")
		return rig.Expect(status.Outbox.Events == 100 && strings.Contains(fmt.Sprint(status.Alerts), "slave"), "%+v", status)
	})
	require.NoError(t, slave.Start(t.Context()))
	shop.Check()
}
