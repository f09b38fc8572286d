package inbox

import (
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"orderflow/internal/service"
)

var failureNames = [...]string{service.Uncertain: "uncertain", service.Permanent: "refused", service.Unavailable: "unavailable"}

// meter holds a replica's metrics. It keeps the latencies' buckets itself,
// because the library's histogram cannot take a batch at once.
type meter struct {
	events       [resultCount]atomic.Uint64
	latencies    [len(latencyBounds) + 1]atomic.Uint64
	latencySumMs atomic.Int64

	eventsDesc, latencyDesc *prometheus.Desc

	calls       *prometheus.HistogramVec
	goodCalls   prometheus.Observer
	failedCalls [len(failureNames)]prometheus.Observer
}

func newMeter(serviceName string) *meter {
	labels := prometheus.Labels{"service": serviceName}
	m := &meter{
		eventsDesc:  prometheus.NewDesc("orderflow_events_total", "Events, by what this replica did with them.", []string{"outcome"}, labels),
		latencyDesc: prometheus.NewDesc("orderflow_event_latency_seconds", "Time from accepting an event to its effect.", nil, labels),
		calls: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "orderflow_call_duration_seconds", Help: "Webhook calls and their time, by result.", ConstLabels: labels,
		}, []string{"result"}),
	}
	m.goodCalls = m.calls.WithLabelValues("ok")
	for kind, name := range failureNames {
		m.failedCalls[kind] = m.calls.WithLabelValues(name)
	}
	return m
}

// Metrics returns the replica's metrics.
func (in *Inbox) Metrics() []prometheus.Collector {
	return []prometheus.Collector{in.meter, in.meter.calls}
}

// add takes the counts of turns that are stored.
func (m *meter) add(c *counts) {
	addEach(m.events[:], c.events[:])
	addEach(m.latencies[:], c.latencies[:])
	m.latencySumMs.Add(c.latencySum.Milliseconds())
}

func addEach(totals []atomic.Uint64, parts []uint32) {
	for i, n := range parts {
		if n > 0 {
			totals[i].Add(uint64(n))
		}
	}
}

func (m *meter) called(took time.Duration, verdict error) {
	observer := m.goodCalls
	if verdict != nil {
		observer = m.failedCalls[failureOf(verdict).Kind]
	}
	observer.Observe(took.Seconds())
}

func (m *meter) Describe(descs chan<- *prometheus.Desc) {
	descs <- m.eventsDesc
	descs <- m.latencyDesc
}

func (m *meter) Collect(metrics chan<- prometheus.Metric) {
	for r := range resultCount {
		if r != result(Skipped) { // operators skip, not replicas
			metrics <- prometheus.MustNewConstMetric(m.eventsDesc, prometheus.CounterValue, float64(m.events[r].Load()), r.String())
		}
	}
	var count uint64
	buckets := map[float64]uint64{}
	for i, bound := range latencyBounds {
		count += m.latencies[i].Load()
		buckets[bound.Seconds()] = count
	}
	count += m.latencies[len(latencyBounds)].Load()
	metrics <- prometheus.MustNewConstHistogram(m.latencyDesc, count, float64(m.latencySumMs.Load())/1000, buckets)
}
