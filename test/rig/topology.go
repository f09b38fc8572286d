package rig

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"orderflow/internal/devstack"
)

// StackWith returns servers of the test's own, not started yet.
func StackWith(t testing.TB, options devstack.Options) *devstack.Stack {
	options.Dir, options.RocketMQ = Dir(t), RocketMQ
	stack, err := devstack.New(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(stack.Close)
	return stack
}

// TwoBrokers returns a running stack with two name servers, broker-a and broker-b.
func TwoBrokers(t testing.TB) *devstack.Stack {
	stack := StackWith(t, devstack.Options{NameServers: 2})
	_, err := stack.AddBroker("broker-b")
	require.NoError(t, err)
	require.NoError(t, stack.Start(t.Context()))
	return stack
}

// Sentinel returns a running master with two replicas and three sentinels.
func Sentinel(t testing.TB) *devstack.ReplicatedRedis { return replicated(t, devstack.StartSentinel) }

// Cluster returns a running Redis Cluster of three masters, each with a replica.
func Cluster(t testing.TB) *devstack.ReplicatedRedis { return replicated(t, devstack.StartCluster) }

func replicated(t testing.TB, start func(context.Context, string) (*devstack.ReplicatedRedis, error)) *devstack.ReplicatedRedis {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	redis, err := start(ctx, Dir(t))
	require.NoError(t, err)
	t.Cleanup(redis.Close)
	return redis
}

// Settle waits until Redis could survive the next failure.
func Settle(t testing.TB, redis *devstack.ReplicatedRedis) error {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	return redis.Settle(ctx)
}

// AwaitMaster waits until one of the Redis nodes is a master.
func AwaitMaster(t testing.TB, nodes []devstack.Node) (master devstack.Node) {
	t.Helper()
	Eventually(t, func() (err error) {
		master, err = devstack.Master(t.Context(), nodes)
		return err
	})
	return master
}
