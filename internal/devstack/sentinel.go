package devstack

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

const (
	sentinelMaster = "orders"

	sentinelGroupSize, sentinelCount, sentinelQuorum = 3, 3, 2
)

// StartSentinel starts a master, two replicas and three sentinels in dir.
func StartSentinel(ctx context.Context, dir string) (*ReplicatedRedis, error) {
	r := &ReplicatedRedis{Groups: make([][]Node, 1)}
	r.agreed = r.sentinelsAgree
	if err := r.startSentinel(ctx, dir); err != nil {
		r.Close()
		return nil, err
	}
	r.URL = "redis+sentinel://" + strings.Join(Addrs(r.Sentinels), ",") + "/" + sentinelMaster
	return r, nil
}

func (r *ReplicatedRedis) startSentinel(ctx context.Context, dir string) error {
	for n := range sentinelGroupSize {
		node, err := newRedisNode(ctx, dir, numbered("redis", n), 0, func(int) string {
			if n == 0 {
				return replicatedConf
			}
			return replicatedConf + "replicaof " + loopback + " " + r.Groups[0][0].port()
		})
		if err != nil {
			return err
		}
		r.Groups[0] = append(r.Groups[0], node)
	}
	for n := range sentinelCount {
		node, err := newRedisNode(ctx, dir, numbered("sentinel", n), 0, func(int) string {
			return fmt.Sprintf(`sentinel monitor %[1]s %[2]s %[3]s %[4]d
sentinel down-after-milliseconds %[1]s %[5]d
sentinel failover-timeout %[1]s %[6]d`, sentinelMaster, loopback, r.Groups[0][0].port(), sentinelQuorum, failureMillis, 2*failureMillis)
		})
		if err != nil {
			return err
		}
		node.Args = append(node.Args, "--sentinel")
		node.readyOnceLogged("+monitor master")
		r.Sentinels = append(r.Sentinels, node)
	}
	if err := startAll(ctx, r.Groups[0]); err != nil {
		return err
	}
	// A sentinel that misses a replica looks again only ten seconds later.
	if err := await(ctx, func() error { _, err := linkedMaster(ctx, r.Groups[0]); return err }); err != nil {
		return err
	}
	if err := startAll(ctx, r.Sentinels); err != nil {
		return err
	}
	return r.Settle(ctx)
}

func (r *ReplicatedRedis) sentinelsAgree(ctx context.Context, master Node, group []Node) error {
	for _, sentinel := range r.Sentinels {
		client := redis.NewSentinelClient(sentinel.redisOptions())
		view, err := client.Master(ctx, sentinelMaster).Result()
		client.Close()
		if err != nil {
			return err
		}
		if view["port"] != master.port() || view["flags"] != "master" ||
			view["num-slaves"] != strconv.Itoa(len(group)-1) || view["num-other-sentinels"] != strconv.Itoa(len(r.Sentinels)-1) {
			return fmt.Errorf("%s is the master, but %s sees %v", master.Addr, sentinel.Name, view)
		}
	}
	return nil
}
