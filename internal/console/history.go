package console

import (
	"context"
	"slices"
	"sync"
	"time"

	"orderflow/internal/event"
	"orderflow/internal/ops"
)

const (
	chartWindow = 5 * time.Minute
	// watchedInterval is the least time between two samples, however many browsers ask.
	watchedInterval = time.Second
	// idleInterval leaves something to see for whoever opens the overview.
	idleInterval = 30 * time.Second
)

// sample is the services' counts at one time.
type sample struct {
	time     event.Time
	services map[string]counts
	lagKnown bool
}

type counts struct{ handled, latencyMs, lag int64 }

// history holds the latest status, and the samples of one chartWindow.
type history struct {
	mu      sync.Mutex
	taken   time.Time
	status  ops.Status
	samples []sample
}

// read measures first, if the last sample is older than maxAge.
func (h *history) read(ctx context.Context, measure func(context.Context) (ops.Status, error), maxAge time.Duration) (ops.Status, []sample, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.taken) >= maxAge {
		status, err := measure(ctx)
		if err != nil {
			return status, nil, err
		}
		h.add(status)
	}
	return h.status, slices.Clone(h.samples), nil
}

func (h *history) add(status ops.Status) {
	latest := sample{time: status.Time, services: map[string]counts{}, lagKnown: status.BrokerError == ""}
	for _, s := range status.Services {
		latest.services[s.Name] = counts{s.Handled, s.LatencyMs, s.Lag}
	}
	h.samples = slices.DeleteFunc(h.samples, func(s sample) bool { return s.time >= latest.time || latest.time.Sub(s.time) > chartWindow })
	h.taken, h.status, h.samples = time.Now(), status, append(h.samples, latest)
}

// expire makes the next read show a change that was just made.
func (h *history) expire() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.taken = time.Time{}
}
