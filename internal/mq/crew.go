package mq

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	reportInterval = time.Second
	// lapse is a gap in this replica's own reports after which it distrusts the
	// roster for a while: if Redis was down, every replica looks absent.
	lapse = 5 * time.Second
)

// Roster is a list of a group's replicas, kept outside the broker. The broker
// does not say who holds a lock, and counts a frozen replica for two minutes.
type Roster interface {
	Report(ctx context.Context, clientID string) error
	Leave(ctx context.Context, clientID string) error
	Replicas(ctx context.Context) (present, absent []string, err error)
}

// crew is this replica's view of the roster.
type crew struct {
	mu              sync.Mutex
	id              string // the library reveals it only when it allocates queues
	present, absent []string
	lastReport      time.Time
	trustFrom       time.Time
}

func (c *crew) self() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.id
}

func (c *crew) identify(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.id = id
}

// refresh reports this replica and reads the others. It returns true if this
// replica has been silent for so long that they may have taken its queues.
func (c *crew) refresh(ctx context.Context, roster Roster) (wasAway bool) {
	id := c.self()
	if id == "" || roster.Report(ctx, id) != nil {
		return false
	}
	present, absent, err := roster.Replicas(ctx)
	if err != nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	wasAway = !c.lastReport.IsZero() && time.Since(c.lastReport) > lapse
	if wasAway {
		c.trustFrom = time.Now().Add(lapse)
	}
	c.present, c.absent, c.lastReport = present, absent, time.Now()
	return wasAway
}

// cutOff reports whether this replica has failed to report for so long that the
// others count it absent. It must not take their queues then.
func (c *crew) cutOff() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.lastReport) > lapse
}

// awake returns the members that are not known to be frozen.
func (c *crew) awake(members []string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.trustFrom) {
		return members
	}
	return slices.DeleteFunc(slices.Clone(members), func(id string) bool { return slices.Contains(c.absent, id) })
}

// others returns every other replica that may hold a lock.
func (c *crew) others() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Concat(c.present, c.absent), func(id string) bool { return id == c.id })
}
