// Package servicetest runs a service on one order's life, in memory.
package servicetest

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderflow/internal/order/ordertest"
	"orderflow/internal/service"
)

const skipMark = "skip "

// Skipped marks a command whose event an operator skips in the service.
func Skipped(command string) string { return skipMark + command }

// Result is what a life leaves behind.
type Result struct {
	State []byte
	// Totals holds those that are not 0, by their name, a space, and what they are of.
	Totals map[string]int64
	// Effects are those of the last event.
	Effects service.Effects
}

// Run gives the service the events that the commands make.
func Run(t testing.TB, s service.Service, life ...string) Result {
	t.Helper()
	commands := make([]string, len(life))
	for i, step := range life {
		commands[i] = strings.TrimPrefix(step, skipMark)
	}
	r := Result{Totals: map[string]int64{}}
	for i, e := range ordertest.After(t, commands...).Events() {
		if life[i] != commands[i] {
			continue
		}
		out, err := s.Handle(r.State, e)
		require.NoError(t, err, life[i])
		r.State, r.Effects = out.State, out.Effects
		for _, change := range out.Changes {
			r.Totals[change.Total.Name+" "+change.Total.Of] += change.By
		}
	}
	maps.DeleteFunc(r.Totals, func(_ string, sum int64) bool { return sum == 0 })
	return r
}
