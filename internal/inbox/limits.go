package inbox

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"orderflow/internal/config"
	"orderflow/internal/pace"
)

// ordersPerCall is how many orders a replica takes on for each call that it may
// make at once. While some are in their calls, others are on their way to or from Redis.
const ordersPerCall = 4

// limits are a replica's part of a webhook's limits.
type limits struct {
	perSecond *rate.Limiter
	// atOnce has room for the calls of all replicas, so a call here takes as much
	// of it as there are replicas.
	atOnce *semaphore.Weighted
	weight atomic.Int64
}

func newLimits(hook config.Webhook) *limits {
	return &limits{perSecond: rate.NewLimiter(rate.Inf, 1), atOnce: semaphore.NewWeighted(int64(hook.Concurrency))}
}

// await waits for room and then for the rate, and returns what ends the call. At
// the deadline it gives up, but leaves the time that the rate allows in booked.
func (l *limits) await(ctx context.Context, deadline time.Time, booked *time.Time) (end func(), ok bool) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	weight := l.weight.Load()
	if l.atOnce.Acquire(ctx, weight) != nil {
		return nil, false
	}
	end = func() { l.atOnce.Release(weight) }
	if time.Until(*booked) < 0 { // none, or missed while waiting for room
		*booked = time.Now().Add(l.perSecond.Reserve().Delay())
	}
	if wait := time.Until(*booked); wait > 0 && !pace.Sleep(ctx, wait) {
		end()
		return nil, false
	}
	return end, true
}

// shareLimits takes this replica's part of the webhook's limits.
func (in *Inbox) shareLimits(replicas int) {
	places, line := math.MaxInt, math.MaxInt
	if in.Caller != nil {
		weight := min(replicas, in.Webhook.Concurrency)
		in.limits.weight.Store(int64(weight))
		places = in.Webhook.Concurrency / weight * ordersPerCall
	}
	if perSecond := in.Webhook.Rate / float64(replicas); perSecond > 0 && in.Caller != nil {
		in.limits.perSecond.SetLimit(rate.Limit(perSecond))
		// What cannot start within a second or two is better left on the broker.
		line = 1 + int(min(2*perSecond, math.MaxInt32))
	}
	in.gate.resize(places, line)
}
