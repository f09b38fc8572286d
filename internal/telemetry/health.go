package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"orderflow/internal/web"
)

// reminder is how often a lasting problem is logged again.
const reminder = 30 * time.Second

// Health knows what a process is waiting for. It logs a problem when it starts
// and ends, not each time that it is met.
type Health struct {
	mu       sync.Mutex
	problems map[string]string
	logged   map[string]time.Time
	registry *prometheus.Registry
}

// NewHealth returns a Health with no problems.
func NewHealth() *Health {
	h := &Health{problems: map[string]string{}, logged: map[string]time.Time{}, registry: prometheus.NewRegistry()}
	h.exportProcess()
	return h
}

// Starting keeps the process from being ready until name has been reported well.
func (h *Health) Starting(name string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.problems[name] = "starting"
}

// Report records the latest outcome of using something. Parts of one thing,
// named "thing/part", share their log lines.
func (h *Health) Report(name string, err error) {
	if errors.Is(err, context.Canceled) {
		return
	}
	thing, _, _ := strings.Cut(name, "/")
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil {
		h.problems[name] = err.Error()
		if time.Since(h.logged[thing]) > reminder {
			h.logged[thing] = time.Now()
			slog.Warn("waiting", "for", thing, "reason", err)
		}
		return
	}
	if _, had := h.problems[name]; !had {
		return
	}
	delete(h.problems, name)
	if _, remains := h.summary()[thing]; !remains && !h.logged[thing].IsZero() {
		delete(h.logged, thing)
		slog.Info("no longer waiting", "for", thing)
	}
}

// Problems returns one reason for each thing that the process waits for.
func (h *Health) Problems() map[string]string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.summary()
}

func (h *Health) summary() map[string]string {
	summary := map[string]string{}
	for name, reason := range h.problems {
		thing, _, _ := strings.Cut(name, "/")
		if len(reason) > len(summary[thing]) { // the one that says most
			summary[thing] = reason
		}
	}
	return summary
}

// Readiness is the body of /readyz.
type Readiness struct {
	Ready      bool              `json:"ready"`
	WaitingFor map[string]string `json:"waitingFor,omitempty"`
}

// Routes adds /healthz, which answers while the process runs, /readyz,
// which answers 200 while it waits for nothing, and /metrics.
func (h *Health) Routes(mux *http.ServeMux) {
	mux.Handle("GET /metrics", h.metricsHandler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		web.JSON(w, http.StatusOK, map[string]bool{"alive": true})
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if problems := h.Problems(); len(problems) == 0 {
			web.JSON(w, http.StatusOK, Readiness{Ready: true})
		} else {
			web.JSON(w, http.StatusServiceUnavailable, Readiness{WaitingFor: problems})
		}
	})
}
