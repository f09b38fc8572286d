//go:build bench

package bench

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"orderflow/test/rig"
)

var (
	rounds  = flag.Int("rounds", 3, "how often each measurement is made")
	runTime = flag.Duration("time", 5*time.Second, "about how long each measurement takes")
)

// runner is one way to run one side.
type runner struct {
	work

	stock, bulk bool
}

var (
	stockOrderly    = runner{stock: true}
	stockConcurrent = runner{stock: true, work: work{concurrent: true}}
	stockWebhook    = runner{stock: true, work: work{slowWebhook: true}}
	stockOneQueue   = runner{stock: true, work: work{oneQueue: true}}
	oursBulk        = runner{bulk: true}
	oursSingle      = runner{}
	oursWebhook     = runner{bulk: true, work: work{slowWebhook: true}}
	oursGlobal      = runner{bulk: true, work: work{oneQueue: true}}
)

func (r runner) name() string {
	return map[runner]string{
		stockOrderly: "stock-orderly", stockConcurrent: "stock-concurrent", stockWebhook: "stock-webhook", stockOneQueue: "stock-one-queue",
		oursBulk: "ours-bulk", oursSingle: "ours-single", oursWebhook: "ours-webhook", oursGlobal: "ours-global",
	}[r]
}

// series holds each runner's rates so far.
type series map[runner][]float64

// measure makes one run, sized by the one before.
func (all series) measure(t *testing.T, r runner) {
	t.Run(r.name(), func(t *testing.T) {
		s := r.deploy(t, r.stock)
		send := s.sendSingly
		if r.bulk {
			send = s.Send
		}
		orders := 2000
		if earlier := all[r]; len(earlier) > 0 {
			orders = int(earlier[len(earlier)-1] * runTime.Seconds() / 2)
		}
		s.rate(s.Plan(orders/3, rig.Paid), send) // new processes must first get their memory and connections
		planned, before := s.Plan(orders, rig.Paid), s.usage()
		all[r] = append(all[r], s.rate(planned, send))
		t.Logf("%.0f events/s; µs of a core for each: %s", all[r][len(all[r])-1], s.usage().perEvent(before, 2*orders))
		s.check()
	})
}

func spread(values []float64) string {
	return fmt.Sprintf("%6.0f (%.0f-%.0f)", median(values), slices.Min(values), slices.Max(values))
}

// comparison is one row of the result.
type comparison struct {
	title       string
	ours, stock runner
}

var comparisons = []comparison{
	{"bulk requests, 16 queues", oursBulk, stockOrderly},
	{"the same, against no ordering", oursBulk, stockConcurrent},
	{"one request per event", oursSingle, stockOrderly},
	{"a webhook that takes 20 ms", oursWebhook, stockWebhook},
	{"global order, bulk", oursGlobal, stockOneQueue},
}

// TestThroughput alternates the two sides on one broker and one Redis. A first
// round sizes the runs, and it and a second warm the broker up; neither counts.
func TestThroughput(t *testing.T) {
	const warmUps = 2
	all := series{}
	for range warmUps + *rounds {
		for _, r := range []runner{stockOrderly, oursBulk, stockConcurrent, oursSingle, stockWebhook, oursWebhook, stockOneQueue, oursGlobal} {
			all.measure(t, r)
		}
	}
	for r := range all {
		all[r] = all[r][min(warmUps, len(all[r])):]
	}
	if t.Failed() || len(all) < 8 {
		return
	}
	fmt.Printf("%-32s %-22s %-20s ratio\n", "events a second", "ours: median (range)", "stock")
	for _, c := range comparisons {
		fmt.Printf("%-32s %-22s %-20s %.1f\n", c.title, spread(all[c.ours]), spread(all[c.stock]), median(all[c.ours])/median(all[c.stock]))
	}
	drawChart(t, all)
	measureLatency(t, median(all[stockOrderly]))
}
