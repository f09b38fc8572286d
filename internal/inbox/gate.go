package inbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"orderflow/internal/event"
)

// outageOrders is how many different orders must fail, with no success in
// between, for that to count as an outage.
const outageOrders = 20

var errFull = errors.New("paused: consumer.max_waiting is reached; retry or skip parked orders and dead letters")

// source is where work comes from.
type source int

const (
	fresh   source = iota // the broker
	overdue               // the orders that wait in Redis
)

// gate decides how much work a replica takes on. Each event holds a place in it
// until it is stored or, if it leads to a call, until the worker is done.
//
// In an outage it lets in one probe at a time from each source. Fresh events
// are probes too, so that a run of bad orders cannot pause a service for good.
type gate struct {
	probeInterval time.Duration

	mu           sync.Mutex
	changed      *sync.Cond
	places, used int
	// line limits those of the used places whose first call has not started.
	line, lined  int
	closed, full bool
	// halt says why nothing at all may start, as when an operator says so.
	halt error

	lastSuccess event.Time
	failures    map[string]event.Time // by order, since the last success
	lastFailure error
	nextProbe   [2]time.Time // by source
}

func newGate(probeInterval time.Duration) *gate {
	g := &gate{probeInterval: probeInterval, failures: map[string]event.Time{}}
	g.changed = sync.NewCond(&g.mu)
	return g
}

// change makes a change that may let a waiting caller in.
func (g *gate) change(apply func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	apply()
	g.changed.Broadcast()
}

func (g *gate) wake()                   { g.change(func() {}) }
func (g *gate) leave(n int)             { g.change(func() { g.used -= n }) }
func (g *gate) leaveLine(n int)         { g.change(func() { g.lined -= n }) }
func (g *gate) forgetFailures()         { g.change(func() { clear(g.failures) }) }
func (g *gate) resize(places, line int) { g.change(func() { g.places, g.line = places, line }) }
func (g *gate) setFull(full bool)       { g.change(func() { g.full = full }) }
func (g *gate) setHalt(why error)       { g.change(func() { g.halt = why }) }
func (g *gate) close()                  { g.change(func() { g.closed = true }) }

// probeAgain returns a probe that tested nothing, such as a duplicate.
func (g *gate) probeAgain(from source) { g.change(func() { g.nextProbe[from] = time.Time{} }) }

// enter waits for places, and takes from one to want of them.
func (g *gate) enter(ctx context.Context, from source, want int) (int, error) {
	defer context.AfterFunc(ctx, g.wake)()
	g.mu.Lock()
	defer g.mu.Unlock()
	for ; !g.closed && ctx.Err() == nil; g.changed.Wait() {
		n := min(want, g.places-g.used, g.line-g.lined)
		if n <= 0 || g.halt != nil || g.full && from == fresh {
			continue
		}
		if g.inOutage() {
			if time.Now().Before(g.nextProbe[from]) {
				continue
			}
			n, g.nextProbe[from] = 1, time.Now().Add(g.probeInterval)
			time.AfterFunc(g.probeInterval, g.wake)
		}
		g.used, g.lined = g.used+n, g.lined+n
		return n, nil
	}
	return 0, context.Canceled
}

func (g *gate) awaitIdle(ctx context.Context) {
	defer context.AfterFunc(ctx, g.wake)()
	g.mu.Lock()
	defer g.mu.Unlock()
	for g.used > 0 && ctx.Err() == nil {
		g.changed.Wait()
	}
}

func (g *gate) inOutage() bool { return len(g.failures) >= outageOrders }

// failed notes a failure, and reports whether there is an outage.
func (g *gate) failed(orderID string, at event.Time, cause error) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.inOutage() {
		g.failures[orderID] = at
	}
	g.lastFailure = cause
	return g.inOutage()
}

// succeeded notes a success here, and reports whether its time is news.
func (g *gate) succeeded(at event.Time) (news bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inOutage() {
		g.changed.Broadcast()
	}
	clear(g.failures)
	news, g.lastSuccess = at > g.lastSuccess, max(at, g.lastSuccess)
	return news
}

// learnOfSuccess notes the latest success of any replica.
func (g *gate) learnOfSuccess(at event.Time) {
	g.change(func() {
		g.lastSuccess = max(at, g.lastSuccess)
		maps.DeleteFunc(g.failures, func(_ string, failed event.Time) bool { return failed < at })
	})
}

// worksSince reports whether there has been a success after a time, and no outage since.
func (g *gate) worksSince(at event.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.lastSuccess > at && !g.inOutage()
}

func (g *gate) halted() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.halt != nil
}

// pause says why the service takes no fresh events, or returns nil.
func (g *gate) pause() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.halt != nil:
		return g.halt
	case g.inOutage():
		return fmt.Errorf("paused by an outage, and probing: %w", g.lastFailure)
	case g.full:
		return errFull
	default:
		return nil
	}
}
