//go:build integration

package test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/ops"
	"orderflow/test/rig"
)

func TestAFullRedisRefusesNewOrdersAndDrainsTheAccepted(t *testing.T) {
	t.Parallel()
	stack := rig.SharedStack(t)
	d := rig.Deploy(t, stack, quick(rig.Settings{"redis.url": ownRedis(t)}))
	broker := rig.NewWire(t, stack.BrokerAddr)
	d.Settings["rocketmq.name_servers"] = broker.Advertising(t, stack.NameServerAddr).Addr
	d.StartProducer()
	d.AwaitReady()
	shop := d.Shop()

	// All that is accepted is still in the outbox when Redis fills up.
	broker.LoseReplies()
	shop.Send(shop.Plan(200, rig.AnyLife))
	require.NoError(t, d.DB.ConfigSet(t.Context(), "maxmemory", "1").Err())
	requireUnavailable(d, d.Shop().Plan(1, func(o *rig.Order, _ *rand.Rand) { o.Steps[0].OrderID = "refused" })[0])
	require.Error(t, d.Published())
	assert.Equal(t, shop.Events(), strings.Count(d.MustCtl("export", "--from", "1h"), "\n"), "they can be exported all the same")
	broker.Cut()
	d.StartConsumers(1)
	shop.Check()
	assert.Contains(t, fmt.Sprint(rig.Report[ops.Status](d, "status").Alerts), "redis-memory")

	require.NoError(t, d.DB.ConfigSet(t.Context(), "maxmemory", "0").Err())
	awaitFlow(d, shop)
	shop.Check()
}
