package telemetry

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Export adds to what /metrics shows. It panics if a metric is there already.
func (h *Health) Export(metrics ...prometheus.Collector) { h.registry.MustRegister(metrics...) }

func (h *Health) exportProcess() {
	ready := prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "orderflow_ready", Help: "1 while the process waits for nothing."}, func() float64 {
		return Flag(len(h.Problems()) == 0)
	})
	h.Export(ready, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
}

func (h *Health) metricsHandler() http.Handler {
	return promhttp.HandlerFor(h.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// Flag is a truth as a gauge's value.
func Flag(truth bool) float64 {
	if truth {
		return 1
	}
	return 0
}
