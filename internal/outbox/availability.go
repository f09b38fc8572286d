package outbox

import (
	"context"
	"sync"
	"time"

	"orderflow/internal/event"
	"orderflow/internal/store"
)

const (
	// HeartbeatInterval is how often each producer must call Heartbeat.
	HeartbeatInterval = time.Second
	// maxSilence is the longest gap between two heartbeats that is not a break.
	maxSilence = 3 * HeartbeatInterval
)

// availability is what this producer knows of how long the deployment has been
// taking commands. A break at any producer counts for all of them.
type availability struct {
	mu sync.Mutex
	// refused is set if a command was refused for a fault of ours since the last heartbeat began.
	refused bool
	uptime  store.Uptime
	// learned is the local time of the last heartbeat that succeeded, or zero after one that failed.
	learned time.Time
}

// Heartbeat tells the deployment that this producer is taking commands, or that
// it has had a break: it has just started, has stalled, or could not store a command.
func (o *Orders) Heartbeat(ctx context.Context) error {
	began := time.Now()
	hadBreak := o.availability.takeBreak() || o.full()
	uptime, err := o.db.ExtendUptime(ctx, hadBreak, maxSilence)
	if err != nil {
		began = time.Time{}
	}
	o.availability.learn(uptime, began)
	return err
}

func (a *availability) noteRefusal() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refused = true
}

// takeBreak reports whether there has been a break since the last heartbeat.
func (a *availability) takeBreak() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.inBreak() {
		return false
	}
	a.refused, a.learned = false, time.Time{}
	return true
}

func (a *availability) inBreak() bool { return a.refused || time.Since(a.learned) > maxSilence }

func (a *availability) learn(uptime store.Uptime, at time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.uptime, a.learned = uptime, at
}

// cutoff returns the latest payBy that may be acted on, and false if none may be.
// It lags by a heartbeat, within which every other producer reports its breaks.
func (a *availability) cutoff(grace time.Duration) (event.Time, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	unbroken := !a.inBreak() && a.uptime.Now.Sub(a.uptime.Since) >= grace
	return a.uptime.Now.Add(-HeartbeatInterval), unbroken
}
