// Package store is Orderflow's footing in Redis: the connection, the layout,
// the keys, and records that change by compare-and-set in shared round trips.
package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"

	"orderflow/internal/config"
	"orderflow/internal/event"
)

// timeout bounds one exchange with Redis, so that callers learn of a hung
// server promptly.
const timeout = 4 * time.Second

// ErrUnfit marks a Redis or a layout that waiting will not mend.
var ErrUnfit = errors.New("cannot use this Redis")

// Conn is a connection to one environment's data, set up or not.
type Conn struct {
	redis.UniversalClient

	Env         string
	settings    config.Redis
	minReplicas int

	masterName string
	sentinels  []*redis.SentinelClient
	candidates sync.Map // replicas that could be promoted, by their master's address
}

// Dial prepares a connection. It does not contact Redis yet.
func Dial(settings config.Redis, env string) (*Conn, error) {
	options, err := parseURL(settings)
	if err != nil {
		return nil, err
	}
	options.ReadTimeout, options.DialTimeout = timeout, timeout
	options.ContextTimeoutEnabled = true
	// Callers retry at their own pace, and report why.
	options.MaxRetries, options.DialerRetries = -1, 1
	// Each shard's relay holds a connection while it waits for entries.
	options.PoolSize, options.PipelinePoolSize = config.MaxQueues+64, -1
	options.MaxRedirects = 2
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	logging.Disable()
	c := &Conn{UniversalClient: redis.NewUniversalClient(options), Env: env, settings: settings, masterName: options.MasterName, sentinels: dialSentinels(options)}
	if settings.MinReplicas != nil {
		c.minReplicas = *settings.MinReplicas
	} else if options.IsClusterMode || options.MasterName != "" {
		c.minReplicas = 1
	}
	return c, nil
}

// Now reads Redis's clock. Leases and event times use it, so the clocks of our
// own hosts need not agree.
func (c *Conn) Now(ctx context.Context) (event.Time, error) {
	now, err := c.Time(ctx).Result()
	return event.TimeOf(now), err
}

// eachMaster visits every server that holds data, one at a time.
func (c *Conn) eachMaster(ctx context.Context, visit func(context.Context, *redis.Client) error) error {
	if single, ok := c.UniversalClient.(*redis.Client); ok {
		return visit(ctx, single)
	}
	var turn sync.Mutex
	return c.UniversalClient.(*redis.ClusterClient).ForEachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
		turn.Lock()
		defer turn.Unlock()
		return visit(ctx, node)
	})
}
