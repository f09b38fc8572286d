//go:build bench

package bench

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"orderflow/internal/inbox"
	"orderflow/internal/pace"
	"orderflow/test/rig"
)

const (
	samplesPerSecond = 200
	lookInterval     = 5 * time.Millisecond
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
	open := map[*rig.Order]time.Time{}
	for more := true; (more || len(open) > 0) && pace.Sleep(s.d.T.Context(), lookInterval); {
		for waiting := true; waiting && more; {
			select {
			case next, ok := <-samples:
				if more = ok; ok {
					open[next.order] = next.due
				}
			default:
				waiting = false
			}
		}
		// Looking shares the machine with what it measures, so it asks no more than it must.
		done := slices.Collect(maps.Keys(open))
		for _, service := range compared {
			done = s.appliedBy(service, done)
		}
		for _, o := range done {
			times = append(times, float64(time.Since(open[o]).Microseconds())/1000)
			delete(open, o)
		}
	}
	return times
}

// appliedBy returns the orders whose last accepted step a service has applied.
func (s *side) appliedBy(service string, orders []*rig.Order) (applied []*rig.Order) {
	if len(orders) == 0 {
		return nil
	}
	keys := make([]string, len(orders))
	for i, o := range orders {
		if keys[i] = o.ID(); s.stock {
			keys[i] = stockKey(s.d, service, "seen:"+o.EventIDs[len(o.EventIDs)-1])
		}
	}
	if s.stock {
		for i, value := range s.d.DB.MGet(s.d.T.Context(), keys...).Val() {
			if value != nil && value != "0" {
				applied = append(applied, orders[i])
			}
		}
		return applied
	}
	records, err := inbox.NewStore(s.d.DB, service).Records(s.d.T.Context(), keys...)
	require.NoError(s.d.T, err)
	for i := range records {
		if records[i].Cursor == len(orders[i].EventIDs) {
			applied = append(applied, orders[i])
		}
	}
	return applied
}
