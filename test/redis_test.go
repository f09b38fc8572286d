//go:build matrix

package test

import (
	"fmt"
	"math/rand/v2"
	"path"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/devstack"
	"orderflow/internal/inbox"
	"orderflow/test/rig"
)

func without(nodes []devstack.Node, left devstack.Node) []devstack.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(n devstack.Node) bool { return n == left })
}

// awaitProgress waits until traffic that is under way has moved on.
func awaitProgress(d *rig.Deployment) {
	d.T.Helper()
	var stats inbox.Stats
	rig.Eventually(d.T, func() (err error) {
		stats, err = inbox.NewStore(d.DB, "points").Stats(d.T.Context())
		return err
	})
	d.AwaitHandled("points", int(stats.Handled)+200)
}

func TestNothingAcceptedIsLostInSentinelFailovers(t *testing.T) {
	t.Parallel()
	redis := rig.Sentinel(t)
	nodes := redis.Groups[0]
	d := rig.Running(t, rig.SharedStack(t), quick(rig.Settings{"redis.url": redis.URL}))
	shop := d.Shop()
	stop := shop.Trade(10, 50*time.Millisecond, rig.AnyLife)
	awaitProgress(d)

	first := rig.AwaitMaster(t, nodes)
	first.Kill()
	second := rig.AwaitMaster(t, without(nodes, first))
	// It stays away until the other replica has left it too, or those two could confirm writes.
	awaitProgress(d)
	require.NoError(t, first.Start(t.Context()))
	require.NoError(t, rig.Settle(t, redis))

	// Cut off as well as frozen, or it would find what it missed in its socket.
	lagging := without(without(nodes, first), second)[0]
	require.NoError(t, lagging.Signal(syscall.SIGSTOP))
	require.NoError(t, second.Redis(t.Context(), "CLIENT", "KILL", "TYPE", "replica").Err())
	awaitProgress(d)
	second.Kill()
	require.NoError(t, lagging.Signal(syscall.SIGCONT))
	rig.AwaitMaster(t, without(nodes, second))
	awaitProgress(d)
	stop()
	shop.Check()
}

func TestNothingIsAcceptedThatNoReplicaHas(t *testing.T) {
	t.Parallel()
	redis := rig.Sentinel(t)
	d := rig.Running(t, rig.SharedStack(t), quick(rig.Settings{"redis.url": redis.URL}))
	shop := d.Shop()
	replicas := without(redis.Groups[0], rig.AwaitMaster(t, redis.Groups[0]))
	for _, replica := range replicas {
		replica.Kill()
	}
	orders := shop.Plan(1, rig.Paid)
	requireUnavailable(d, orders[0])
	requireUnavailable(d, orders[0]) // now a duplicate of what only the master has
	assert.Zero(t, d.Stats("points").Handled)

	require.NoError(t, replicas[0].Start(t.Context()))
	shop.Send(orders)
	shop.Check()
}

// One replica's word is not enough while Sentinel could still promote the other.
func TestNothingIsAcceptedThatAPromotableReplicaLacks(t *testing.T) {
	t.Parallel()
	redis := rig.Sentinel(t)
	for _, sentinel := range redis.Sentinels {
		require.NoError(t, sentinel.Redis(t.Context(), "SENTINEL", "SET", path.Base(redis.URL), "down-after-milliseconds", time.Hour.Milliseconds()).Err())
	}
	d := rig.Running(t, rig.SharedStack(t), rig.Settings{"redis.url": redis.URL})
	shop := d.Shop()
	orders := shop.Plan(1, rig.Paid)
	lagging := without(redis.Groups[0], rig.AwaitMaster(t, redis.Groups[0]))[0]
	require.NoError(t, lagging.Signal(syscall.SIGSTOP))
	requireUnavailable(d, orders[0])

	require.NoError(t, lagging.Signal(syscall.SIGCONT))
	shop.Send(orders)
	shop.Check()
}

func TestOrdersWithBracesSurviveAClusterFailover(t *testing.T) {
	t.Parallel()
	redis := rig.Cluster(t)
	d := rig.Running(t, rig.SharedStack(t), quick(rig.Settings{"redis.url": redis.URL}))
	shop := d.Shop()
	forms := []string{"{%s}", "{}%s", "}%s{", "{same}%s", "{%s"}
	stop := shop.Trade(10, 50*time.Millisecond, func(o *rig.Order, random *rand.Rand) {
		o.Steps[0].OrderID = fmt.Sprintf(forms[random.IntN(len(forms))], o.ID())
		rig.AnyLife(o, random)
	})
	awaitProgress(d)

	group := redis.Groups[0]
	master := rig.AwaitMaster(t, group)
	master.Kill()
	rig.AwaitMaster(t, without(group, master))
	// Its successor takes writes only once it has a replica again.
	require.NoError(t, master.Start(t.Context()))
	require.NoError(t, rig.Settle(t, redis))
	awaitProgress(d)
	stop()
	shop.Check()
	d.MustCtl("reconcile")
	for _, group := range redis.Groups {
		assert.Positive(t, group[0].Redis(t.Context(), "DBSIZE").Val(), "every master has a share")
	}
}
