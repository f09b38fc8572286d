//go:build integration

package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/test/rig"
)

func TestTwoProducersKeepEachOrderOnOneQueueInSequence(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), nil)
	d.StartProducer()
	d.AwaitReady()
	shop := d.Shop()
	shop.Send(shop.Plan(200, rig.AnyLife))
	shop.Check()
	assert.Len(t, requireOneQueueInSequence(d, shop.Orders), 16, "every queue is used")
}

func TestBacklogAndLiveEventsShareAQueue(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.OwnStack(t), nil)
	shop := d.Shop()
	orders := shop.Plan(5000, rig.Paid)

	d.Stack.Broker.Kill()
	shop.SendNext(orders)
	require.NoError(t, d.Stack.Broker.Start(t.Context()))
	shop.SendNext(orders)

	shop.Check()
	requireOneQueueInSequence(d, orders)
}

func TestAnAcceptedEventOutlivesItsProducerAndGoesFirst(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.OwnStack(t), nil)
	shop := d.Shop()
	orders := shop.Plan(50, rig.Paid)

	d.Stack.Broker.Kill()
	shop.SendNext(orders)
	producer := d.Of("")[0]
	producer.Kill()
	require.NoError(t, d.Stack.Broker.Start(t.Context()))
	require.NoError(t, producer.Start(t.Context()))
	shop.SendNext(orders)

	shop.Check()
	requireOneQueueInSequence(d, orders)
}
