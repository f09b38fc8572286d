//go:build bench

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"orderflow/internal/pace"
	"orderflow/test/rig"
)

const (
	samplesPerSecond = 200
	lookInterval     = 3 * time.Millisecond
	bulkInterval     = 10 * time.Millisecond
)

// measureLatency offers a fixed rate, given the stock recipe's top rate.
func measureLatency(t *testing.T, top float64) {
	runs := []struct {
		title       string
		stock, bulk bool
		rate        float64
		p50, p99    []float64
	}{
		{title: "stock at 2/3 of its top rate", stock: true, rate: top * 2 / 3},
		{title: "ours at that rate", rate: top * 2 / 3},
		{title: "ours at 3 times the top, in bulk", bulk: true, rate: top * 3},
	}
	for range *rounds {
		for i := range runs {
			t.Run("latency", func(t *testing.T) {
				r := &runs[i]
				s := work{}.deploy(t, r.stock)
				times := s.offer(r.rate, r.bulk)
				r.p50, r.p99 = append(r.p50, percentile(times, 50)), append(r.p99, percentile(times, 99))
				s.check()
			})
		}
	}
	fmt.Printf("%-34s %-9s %-20s p99\n", "ms from request to effect", "events/s", "p50")
	for _, r := range runs {
		fmt.Printf("%-34s %-9.0f %-20s %s\n", r.title, r.rate, spread(r.p50), spread(r.p99))
	}
}

type sample struct {
	order *rig.Order
	due   time.Time
}

// offer sends creations and payments in turn, without waiting for answers. It
// returns, for some, the milliseconds from when they were due until their
// effects could be read from Redis.
func (s *side) offer(rate float64, bulk bool) []float64 {
	orders := s.Plan(int(rate*runTime.Seconds()), rig.Paid)
	var toPay []*rig.Order
	for i := 0; i < len(orders); i += 2 {
		toPay = append(toPay, orders[i])
	}
	s.postEach(toPay)
	s.awaitEffects()

	perRequest, every := 1, max(1, int(rate/samplesPerSecond))|1
	if bulk {
		perRequest = int(rate * bulkInterval.Seconds())
	}
	samples, times := make(chan sample, len(orders)), make(chan []float64)
	go func() { times <- s.observe(samples) }()
	var requests errgroup.Group
	start := time.Now()
	for first := 0; first < len(orders); first += perRequest {
		due := start.Add(time.Duration(float64(first) / rate * float64(time.Second)))
		time.Sleep(time.Until(due))
		requests.Go(func() (err error) {
			batch := orders[first:min(first+perRequest, len(orders))]
			if bulk {
				err = s.TrySendNext(s.d.T.Context(), batch)
			} else {
				err = s.post(batch[0])
			}
			for i, o := range batch {
				if (first+i)%every == 0 && err == nil {
					samples <- sample{o, due}
				}
			}
			return err
		})
	}
	require.NoError(s.d.T, requests.Wait())
	close(samples)
	return <-times
}

func (s *side) observe(samples <-chan sample) (times []float64) {
	var open []sample
	for more := true; (more || len(open) > 0) && pace.Sleep(s.d.T.Context(), lookInterval); {
		for waiting := true; waiting && more; {
			select {
			case next, ok := <-samples:
				if more = ok; ok {
					open = append(open, next)
				}
			default:
				waiting = false
			}
		}
		if len(open) == 0 {
			continue
		}
		orders := make([]*rig.Order, len(open))
		for i, each := range open {
			orders[i] = each.order
		}
		for i, done := range slices.Backward(s.tookEffect(orders)) {
			if done {
				times, open = append(times, float64(time.Since(open[i].due).Microseconds())/1000), slices.Delete(open, i, i+1)
			}
		}
	}
	return times
}
