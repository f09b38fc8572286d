package api

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"orderflow/internal/order"
)

var (
	requestTime = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "orderflow_request_duration_seconds", Help: "Time to answer a request, with any wait that it asked for.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10},
	}, []string{"route"})
	commandCount = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "orderflow_commands_total", Help: "Commands, by action and the status that answered them.",
	}, []string{"action", "code"})

	// The last of each list stands for whatever is not in it.
	countedActions = append(slices.Clone(order.Actions), "unknown")
	countedCodes   = []int{
		http.StatusAccepted, http.StatusOK, http.StatusBadRequest, http.StatusNotFound, http.StatusConflict,
		http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity, http.StatusServiceUnavailable,
	}
	commandCounters = resolveCommandCounters()
)

// Metrics returns the API's metrics.
func Metrics() []prometheus.Collector { return []prometheus.Collector{requestTime, commandCount} }

func resolveCommandCounters() (counters []prometheus.Counter) {
	for _, action := range countedActions {
		for _, code := range countedCodes {
			counters = append(counters, commandCount.WithLabelValues(string(action), strconv.Itoa(code)))
		}
	}
	return counters
}

func commandCounter(action order.Action, code int) prometheus.Counter {
	return commandCounters[placeIn(countedActions, action)*len(countedCodes)+placeIn(countedCodes, code)]
}

func placeIn[T comparable](list []T, value T) int {
	if i := slices.Index(list, value); i >= 0 {
		return i
	}
	return len(list) - 1
}

// countCommands adds once for each run of like commands.
func countCommands(commands []order.Command, results []Result) {
	for first, i := 0, 1; i <= len(commands); i++ {
		if action, code := commands[first].Action, results[first].Code; i == len(commands) || commands[i].Action != action || results[i].Code != code {
			commandCounter(action, code).Add(float64(i - first))
			first = i
		}
	}
}

// countUnreadable counts a command that was refused for its form, and returns err.
func countUnreadable(action order.Action, err error) error {
	commandCounter(action, ProblemOf(err).Status).Inc()
	return err
}
