//go:build integration

package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/test/rig"
)

func TestTheSweepFindsOneLostEventAmongMany(t *testing.T) {
	t.Parallel()
	d, _ := withWebhook(t, nil)
	shop := d.Shop()
	orders := shop.Plan(200, rig.Paid)
	shop.SendNext(orders)
	shop.Check()

	replica := d.Of("warehouse")[0]
	require.NoError(t, replica.Stop(rig.Patience))
	shop.SendNext(orders[:1])
	rig.Eventually(t, d.Published)
	queue := d.DB.Layout().Queue(d.DB.ShardOf(orders[0].ID()))
	end, err := d.Admin.MaxOffset(t.Context(), queue)
	require.NoError(t, err)
	require.NoError(t, d.Admin.Commit(t.Context(), d.Group("warehouse"), queue, end))
	shop.SendNext(orders[1:])
	require.NoError(t, replica.Start(t.Context()))
	shop.Check()

	for _, shard := range d.DB.Shards {
		lacking, err := d.DB.Lacking(t.Context(), shard, "warehouse")
		require.NoError(t, err)
		assert.Zero(t, lacking, "the digests agree again, so later sweeps read no orders")
	}
}
