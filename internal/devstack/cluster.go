package devstack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	clusterMasters, clusterGroupSize = 3, 2

	clusterSlots = 16384
)

// StartCluster starts a Redis Cluster of three masters, each with a replica, in dir.
func StartCluster(ctx context.Context, dir string) (*ReplicatedRedis, error) {
	r := &ReplicatedRedis{Groups: make([][]Node, clusterMasters)}
	r.agreed = r.clusterAgrees
	if err := r.startCluster(ctx, dir); err != nil {
		r.Close()
		return nil, err
	}
	r.URL = "redis+cluster://" + strings.Join(Addrs(slices.Concat(r.Groups...)), ",")
	return r, nil
}

func (r *ReplicatedRedis) startCluster(ctx context.Context, dir string) error {
	for n := range clusterMasters * clusterGroupSize {
		if err := r.joinCluster(ctx, dir, n); err != nil {
			return err
		}
	}
	for n, group := range r.Groups {
		master, replica := group[0], group[1]
		err := master.Redis(ctx, "CLUSTER", "ADDSLOTSRANGE", clusterSlots*n/clusterMasters, clusterSlots*(n+1)/clusterMasters-1).Err()
		if err != nil {
			return err
		}
		id := master.Redis(ctx, "CLUSTER", "MYID").Val()
		// This is refused until the replica has heard of its master.
		if err := await(ctx, func() error { return replica.Redis(ctx, "CLUSTER", "REPLICATE", id).Err() }); err != nil {
			return err
		}
	}
	return r.Settle(ctx)
}

// joinCluster starts the nth node, and introduces it to those before.
func (r *ReplicatedRedis) joinCluster(ctx context.Context, dir string, n int) error {
	busPort, err := freePort(0)
	if err != nil {
		return err
	}
	node, err := newRedisNode(ctx, dir, numbered("redis", n), 0, func(int) string {
		// Replicas stay with their group, and may take over however long ago they heard from it.
		return replicatedConf + fmt.Sprintf(`cluster-enabled yes
cluster-port %d
cluster-node-timeout %d
cluster-allow-replica-migration no
cluster-replica-validity-factor 0`, busPort, failureMillis)
	})
	if err != nil {
		return err
	}
	earlier := slices.Concat(r.Groups...)
	r.Groups[n/clusterGroupSize] = append(r.Groups[n/clusterGroupSize], node)
	err = node.Start(ctx)
	for _, other := range earlier {
		err = cmp.Or(err, other.Redis(ctx, "CLUSTER", "MEET", loopback, node.port(), busPort).Err())
	}
	return err
}

func (r *ReplicatedRedis) clusterAgrees(ctx context.Context, master Node, group []Node) error {
	id, err := master.Redis(ctx, "CLUSTER", "MYID").Text()
	if err != nil {
		return err
	}
	for _, node := range slices.Concat(r.Groups...) {
		state, stateErr := node.Redis(ctx, "CLUSTER", "INFO").Text()
		view, viewErr := node.Redis(ctx, "CLUSTER", "NODES").Text()
		if err := cmp.Or(stateErr, viewErr); err != nil {
			return err
		}
		if !strings.Contains(state, "cluster_state:ok") || strings.Contains(view, "fail") || strings.Count(view, "slave "+id) != len(group)-1 {
			return fmt.Errorf("%s is a master, but %s sees:\n%s", master.Addr, node.Name, view)
		}
	}
	return nil
}
