package console

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"orderflow/internal/display"
	"orderflow/internal/event"
)

// The size of a chart's viewBox.
const chartWidth, chartHeight = 300, 60

// chart is one measure of one service over time. Line and Area are SVG paths.
type chart struct {
	Name, Now, Peak string
	Line, Area      string
	Span            string
}

// interval is a service between two samples.
type interval struct {
	from, to event.Time
	// The lag is that at the end; the other counts are differences.
	counts

	lagKnown bool
}

type measure struct {
	name   string
	value  func(interval) (value float64, known bool)
	format func(float64) string
}

var measures = []measure{
	{
		"Throughput",
		func(i interval) (float64, bool) { return float64(i.handled) / i.to.Sub(i.from).Seconds(), true },
		func(v float64) string { return strings.TrimSuffix(fmt.Sprintf("%.1f", v), ".0") + "/s" },
	},
	{
		"Lag",
		func(i interval) (float64, bool) { return float64(i.lag), i.lagKnown },
		func(v float64) string { return fmt.Sprintf("%.0f", v) },
	},
	{
		"Latency",
		func(i interval) (float64, bool) {
			return float64(i.latencyMs) / float64(max(1, i.handled)), i.handled > 0
		},
		func(v float64) string { return display.Age(time.Duration(v * float64(time.Millisecond))) },
	},
}

func chartsOf(service string, samples []sample) (charts []chart) {
	var intervals []interval
	for i := 1; i < len(samples); i++ {
		from, to := samples[i-1], samples[i]
		a, b := from.services[service], to.services[service]
		// Counts fall when Redis is restored, and a long silence is an outage.
		if b.handled >= a.handled && to.time.Sub(from.time) < 2*idleInterval {
			intervals = append(intervals, interval{from.time, to.time, counts{b.handled - a.handled, max(0, b.latencyMs-a.latencyMs), b.lag}, to.lagKnown})
		}
	}
	end := samples[len(samples)-1].time
	span := max(idleInterval, end.Sub(samples[0].time))
	for _, m := range measures {
		charts = append(charts, m.draw(intervals, end, span))
	}
	return charts
}

func (m measure) draw(intervals []interval, end event.Time, span time.Duration) chart {
	c := chart{Name: m.name, Now: "–", Span: display.Age(span)}
	known := slices.DeleteFunc(slices.Clone(intervals), func(i interval) bool { _, ok := m.value(i); return !ok })
	var peak float64
	for _, i := range known {
		value, _ := m.value(i)
		if peak = max(peak, value); i.to == end {
			c.Now = m.format(value)
		}
	}
	c.Peak = m.format(peak)
	x := func(t event.Time) float64 { return chartWidth * (1 - float64(end.Sub(t))/float64(span)) }
	var line, area strings.Builder
	for n, i := range known {
		value, _ := m.value(i)
		y := chartHeight * (1 - 0.9*value/max(1, peak))
		if n == 0 || known[n-1].to != i.from {
			fmt.Fprintf(&line, "M%.1f %.1f", x(i.from), y)
			fmt.Fprintf(&area, "M%.1f %dV%.1f", x(i.from), chartHeight, y)
		}
		point := fmt.Sprintf("L%.1f %.1f", x(i.to), y)
		line.WriteString(point)
		area.WriteString(point)
		if n == len(known)-1 || known[n+1].from != i.to {
			fmt.Fprintf(&area, "V%dZ", chartHeight)
		}
	}
	c.Line, c.Area = line.String(), area.String()
	return c
}
