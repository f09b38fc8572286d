package devstack

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"orderflow/deploy"
)

const (
	// failureMillis is how long a node may be silent before it counts as down.
	failureMillis = 2000

	settleInterval = 100 * time.Millisecond
)

// replicatedConf spares a new replica the wait for others that might join it.
var replicatedConf = deploy.RedisConf + "\nrepl-diskless-sync-delay 0\n"

// ReplicatedRedis is Redis with replicas and automatic failover. Each node may be killed
// and started again. The caller must call Close.
type ReplicatedRedis struct {
	// URL is the value for redis.url.
	URL string
	// Groups holds each master with its replicas. Roles change within a group.
	Groups    [][]Node
	Sentinels []Node

	// agreed reports whether those who decide on a failover know a group's nodes, and its master.
	agreed func(ctx context.Context, master Node, group []Node) error
}

// Close ends every node.
func (r *ReplicatedRedis) Close() {
	for _, node := range append(slices.Concat(r.Groups...), r.Sentinels...) {
		node.Kill()
	}
}

// Settle waits until every node is in its place, so that the next failure can be survived.
func (r *ReplicatedRedis) Settle(ctx context.Context) error {
	return await(ctx, func() error {
		for _, group := range r.Groups {
			master, err := linkedMaster(ctx, group)
			if err == nil {
				err = r.agreed(ctx, master, group)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Master returns the one node among these that takes itself for a master.
func Master(ctx context.Context, nodes []Node) (Node, error) {
	var masters []Node
	for _, node := range nodes {
		info, err := node.replication(ctx)
		if err != nil {
			return Node{}, err
		}
		if info["role"] == "master" {
			masters = append(masters, node)
		}
	}
	if len(masters) != 1 {
		return Node{}, fmt.Errorf("%d of %v are masters", len(masters), Addrs(nodes))
	}
	return masters[0], nil
}

// linkedMaster is Master, once all the others follow it.
func linkedMaster(ctx context.Context, group []Node) (Node, error) {
	master, err := Master(ctx, group)
	if err != nil {
		return master, err
	}
	for _, node := range group {
		info, err := node.replication(ctx)
		if node != master && (info["master_link_status"] != "up" || info["master_port"] != master.port()) {
			return master, errors.Join(fmt.Errorf("%s does not follow %s", node.Name, master.Name), err)
		}
	}
	return master, nil
}

func (n Node) port() string {
	_, port, _ := net.SplitHostPort(n.Addr) // we made the address
	return port
}

// redisOptions makes one attempt, since callers poll.
func (n Node) redisOptions() *redis.Options {
	return &redis.Options{Addr: n.Addr, MaxRetries: -1, DialerRetries: 1}
}

// Redis sends one command to a Redis node.
func (n Node) Redis(ctx context.Context, args ...any) *redis.Cmd {
	client := redis.NewClient(n.redisOptions())
	defer client.Close()
	return client.Do(ctx, args...)
}

func (n Node) replication(ctx context.Context) (map[string]string, error) {
	client := redis.NewClient(n.redisOptions())
	defer client.Close()
	info, err := client.InfoMap(ctx, "replication").Result()
	return info["Replication"], err
}

// await polls until check returns nil, or returns its last error.
func await(ctx context.Context, check func() error) error {
	err := check()
	for err != nil && pause(ctx, settleInterval) == nil {
		err = check()
	}
	return err
}
