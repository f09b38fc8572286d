package outbox

import (
	"context"
	"sync"
	"time"

	"orderflow/internal/pace"
)

const (
	// fullBatch is worth a send of its own.
	fullBatch = batchSize / 2
	// A rest lasts at most this many sends' time, and at most longestRest.
	mostSends   = 6
	longestRest = 100 * time.Millisecond
)

// rhythm makes the shards send together, and not too often.
//
// A send costs the broker and every consumer as much as dozens of events do,
// and sends that come together share their round trips and fsyncs. So the shards
// rest until one moment: for each event just sent, as long as the send took. That
// is hardly at all under a light load, and enough for a good batch under a heavy one.
type rhythm struct {
	mu   sync.Mutex
	next time.Time
}

func (r *rhythm) rest(ctx context.Context, events int, sendTook time.Duration) {
	if events >= fullBatch {
		return
	}
	r.mu.Lock()
	if now := time.Now(); r.next.Before(now) {
		r.next = now.Add(min(time.Duration(min(events, mostSends))*sendTook, longestRest))
	}
	next := r.next
	r.mu.Unlock()
	pace.Sleep(ctx, time.Until(next))
}
