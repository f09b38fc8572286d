package store

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

// leaseScript gives the lease KEYS[1] to ARGV[1] for ARGV[2] ms, unless another
// holds it. It returns 1 if it did.
var leaseScript = redis.NewScript(string(EvenWhenFull) + `
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`)

// Lease takes or renews a lease, and reports whether the holder has it. A
// lease only shares out work: its holder may freeze and wake after it has ended.
func (c *Conn) Lease(ctx context.Context, key, holder string, term time.Duration) (bool, error) {
	return leaseScript.Run(ctx, c, []string{key}, holder, term.Milliseconds()).Bool()
}

// Release ends a lease, if the holder has it.
func (c *Conn) Release(ctx context.Context, key, holder string) error {
	_, err := c.Lease(ctx, key, holder, time.Millisecond)
	return err
}
