package inbox

import (
	"errors"
	"slices"
	"time"

	"orderflow/internal/event"
)

// result is what a turn did with an event: an Outcome, or one of these.
type result uint8

const (
	resultDuplicate = result(Ignored) + 1 + iota
	resultOtherEnv
	resultDead
	resultRetried
	resultParked
	resultCount
)

func (r result) String() string {
	if r < resultDuplicate {
		return Outcome(r).String()
	}
	return [...]string{"duplicate", "other-env", "dead", "retried", "parked"}[r-resultDuplicate]
}

var latencyBounds = [...]time.Duration{
	5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond, 50 * time.Millisecond,
	100 * time.Millisecond, 250 * time.Millisecond, 500 * time.Millisecond,
	time.Second, 5 * time.Second, 30 * time.Second, 5 * time.Minute, time.Hour,
}

// counts is what some turns did. Its size is fixed, so that counting allocates nothing.
type counts struct {
	events [resultCount]uint32
	// latencies has a bucket for each bound, and one for all that is slower.
	latencies  [len(latencyBounds) + 1]uint32
	latencySum time.Duration
}

func (c *counts) add(other *counts) {
	for i, n := range &other.events {
		c.events[i] += n
	}
	for i, n := range &other.latencies {
		c.latencies[i] += n
	}
	c.latencySum += other.latencySum
}

func (c *counts) tookEffect(after time.Duration) {
	bucket, _ := slices.BinarySearch(latencyBounds[:], after)
	c.latencies[bucket]++
	c.latencySum += after
}

// passedOver counts an arrival that has not joined the waiting events.
func (t *turn) passedOver(a *arrival) {
	switch {
	case t.buried != nil: // report counts it
	case errors.Is(a.err, event.ErrOtherEnv):
		t.counts.events[resultOtherEnv]++
	default:
		t.counts.events[resultDuplicate]++
	}
}

// failureResult says what became of an event that failed in this turn.
func (t *turn) failureResult() result {
	if t.failure.Reason == Parked {
		return resultParked
	}
	return resultRetried
}
