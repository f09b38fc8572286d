//go:build integration

package test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/test/rig"
)

func TestARestoredBackupIsMendedByReconcile(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	d := rig.Running(t, rig.OwnStack(t), receiver.As("services.warehouse", rig.Settings{"outbox.sweep_interval": "1h"}))
	shop := d.Shop()
	awaitFlow(d, shop)

	// The backup is taken while points lags, and the broker then forgets that it did.
	d.MustCtl("pause", "points")
	d.Of("points")[0].AwaitProblem("paused")
	shop.Send(shop.Plan(200, rig.AnyLife))
	rig.Eventually(t, d.Published)
	data, backup := filepath.Join(filepath.Dir(d.Stack.Redis.PIDFile), "redis", "appendonlydir"), t.TempDir()
	require.NoError(t, os.CopyFS(backup, os.DirFS(data)))
	d.MustCtl("resume", "points")
	later := shop.Plan(50, rig.Paid)
	shop.Send(later)
	shop.Check()

	for _, r := range d.Replicas {
		require.NoError(t, r.Stop(rig.Patience))
	}
	d.Stack.Redis.Kill()
	require.NoError(t, os.RemoveAll(data))
	require.NoError(t, os.CopyFS(data, os.DirFS(backup)))
	require.NoError(t, d.Stack.Redis.Start(t.Context()))
	d.MustCtl("resume", "points")
	for _, r := range d.Replicas {
		require.NoError(t, r.Start(t.Context()))
	}
	d.MustCtl("reconcile", "--repair")
	for _, o := range later { // the shop sends again what came after the backup
		o.EventIDs = nil
	}
	shop.Send(later)
	shop.Check()
	d.MustCtl("reconcile")
	assert.GreaterOrEqual(t, receiver.Check(shop.Orders), 2*len(later), "the lost calls come again, under their old ids")
}
