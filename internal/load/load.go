// Package load sends made-up orders to a producer, and measures what happens.
package load

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"orderflow/internal/api"
	"orderflow/internal/pace"
)

const (
	tick     = 50 * time.Millisecond
	requests = 8 // at once
)

// Options say how much to send.
type Options struct {
	Client api.Client
	// Rate is in events a second.
	Rate     int
	Duration time.Duration
	Progress func(events int)
}

// Result is what was measured. Times count from when a request was due, so a
// producer that falls behind shows in them.
type Result struct {
	Orders  int     `json:"orders"`
	Events  int     `json:"events"`
	Seconds float64 `json:"seconds"`
	// PerSecond counts up to the last event's delivery, or to when waiting for it ran out.
	PerSecond float64 `json:"eventsPerSecond"`
	Accepted  Latency `json:"accepted"`
	// Delivered is of one event in each request. Late counts those whose wait ran out.
	Delivered Latency `json:"delivered"`
	Late      int     `json:"late"`
}

// Latency sums up some times, in milliseconds.
type Latency struct {
	P50 int64 `json:"p50Ms"`
	P99 int64 `json:"p99Ms"`
	Max int64 `json:"maxMs"`
}

func latencyOf(times []time.Duration) Latency {
	if slices.Sort(times); len(times) == 0 {
		return Latency{}
	}
	at := func(percent int) int64 { return times[(len(times)-1)*percent/100].Milliseconds() }
	return Latency{at(50), at(99), at(100)}
}

type run struct {
	Options

	mu sync.Mutex
	// open holds the rest of each life whose last step has been accepted.
	open                [][]string
	accepted, delivered []time.Duration
	result              Result
}

// Run sends events at the rate until the time is up or ctx ends.
func Run(ctx context.Context, options Options) (Result, error) {
	r, name, start := &run{Options: options}, fmt.Sprintf("LOAD-%06x", rand.N(1<<24)), time.Now()
	// What is under way at Ctrl-C is still measured.
	all, working := errgroup.WithContext(context.WithoutCancel(ctx))
	slots := make(chan struct{}, requests)
	for sent, elapsed := 0, tick; elapsed <= max(tick, r.Duration) && working.Err() == nil; elapsed += tick {
		due := start.Add(elapsed)
		if !pace.Sleep(ctx, time.Until(due)) {
			break
		}
		for target := int(float64(r.Rate) * elapsed.Seconds()); sent < target; {
			slots <- struct{}{}
			lives := r.take(name, min(target-sent, api.MaxCommands))
			sent += len(lives)
			all.Go(func() error { return r.send(working, lives, due, func() { <-slots }) })
		}
	}
	err := all.Wait()
	r.result.Seconds = time.Since(start).Seconds()
	r.result.PerSecond = float64(r.result.Events) / r.result.Seconds
	r.result.Accepted, r.result.Delivered = latencyOf(r.accepted), latencyOf(r.delivered)
	return r.result, err
}

// take returns n lives, of which the older go first.
func (r *run) take(name string, n int) [][]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	old := min(n, len(r.open))
	lives := slices.Clone(r.open[:old])
	for r.open = r.open[old:]; len(lives) < n; {
		r.result.Orders++
		lives = append(lives, newLife(fmt.Sprint(name, "-", r.result.Orders)))
	}
	return lives
}

// send posts each life's next step. It then repeats the last one, which changes
// nothing, to wait for its delivery.
func (r *run) send(ctx context.Context, lives [][]string, due time.Time, accepted func()) error {
	var body []byte
	for _, life := range lives {
		body = append(body, life[0]...)
	}
	results, err := r.Client.Submit(ctx, "", body)
	if accepted(); err != nil {
		return err
	}
	if i := slices.IndexFunc(results, func(result api.Result) bool { return result.Receipt == nil }); i >= 0 {
		return fmt.Errorf("a command was refused: %s", results[i].Detail)
	}
	r.mu.Lock()
	r.accepted, r.result.Events = append(r.accepted, time.Since(due)), r.result.Events+len(lives)
	for _, life := range lives {
		if len(life) > 1 {
			r.open = append(r.open, life[1:])
		}
	}
	r.mu.Unlock()
	r.Progress(len(lives))

	if results, err = r.Client.Submit(ctx, "wait=delivered", []byte(lives[len(lives)-1][0])); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.delivered = append(r.delivered, time.Since(due)); results[0].Receipt == nil || results[0].Downstream != api.Delivered {
		r.result.Late++
	}
	return nil
}
