package store

import (
	"context"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

const sentinelTimeout = 500 * time.Millisecond

// replicasNeeded returns how many replicas must have a master's write.
//
// The minimum is not enough. A master that returns in the middle of a failover
// can get its writes confirmed by one replica while another is being promoted,
// and they are then discarded. So every replica that could be promoted counts.
func (c *Conn) replicasNeeded(master *redis.Client) int {
	candidates, _ := c.candidates.Load(master.Options().Addr)
	n, _ := candidates.(int)
	return max(c.minReplicas, n)
}

// countCandidates learns how many replicas of each master are not known to be
// down. Where it cannot, the last count stands.
func (c *Conn) countCandidates(ctx context.Context) {
	switch client := c.UniversalClient.(type) {
	case *redis.ClusterClient:
		for _, slots := range client.ClusterSlots(ctx).Val() { //nolint:staticcheck // it leaves out failed replicas, and spells addresses as the client does
			c.candidates.Store(slots.Nodes[0].Addr, len(slots.Nodes)-1)
		}
	case *redis.Client:
		for _, sentinel := range c.sentinels {
			ctx, cancel := context.WithTimeout(ctx, sentinelTimeout)
			replicas, err := sentinel.Replicas(ctx, c.masterName).Result()
			if cancel(); err != nil {
				continue
			}
			up := 0
			for _, replica := range replicas {
				if !strings.Contains(replica["flags"], "s_down") {
					up++
				}
			}
			c.candidates.Store(client.Options().Addr, up)
			return
		}
	}
}

func dialSentinels(options *redis.UniversalOptions) (sentinels []*redis.SentinelClient) {
	if options.MasterName == "" {
		return nil
	}
	for _, address := range options.Addrs {
		one := options.Simple()
		one.Addr, one.DB, one.Username, one.Password = address, 0, options.SentinelUsername, options.SentinelPassword
		sentinels = append(sentinels, redis.NewSentinelClient(one))
	}
	return sentinels
}

// Close drops the connections.
func (c *Conn) Close() error {
	for _, sentinel := range c.sentinels {
		_ = sentinel.Close()
	}
	return c.UniversalClient.Close()
}
