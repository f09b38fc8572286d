//go:build bench

package bench

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"orderflow/test/rig"
)

// These read /proc, so they need Linux.

// peakMB returns the most memory that a process has had, or 0 once it has ended.
func peakMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kB float64
	_, _ = fmt.Sscan(rest, &kB)
	return kB / 1024
}

func cpuSeconds(t testing.TB, pids ...int) (seconds float64) {
	for _, pid := range pids {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		require.NoError(t, err)
		for _, ticks := range strings.Fields(string(stat))[13:15] {
			n, _ := strconv.ParseFloat(ticks, 64)
			seconds += n / 100
		}
	}
	return seconds
}

// parts are those that share the machine. The load includes a webhook's receiver.
var parts = [...]string{"load", "producer", "consumers", "Redis", "broker"}

// usage is processor time for each of the parts.
type usage [len(parts)]float64

func (s *side) usage() (seconds usage) {
	for i, pids := range [len(parts)][]int{{os.Getpid()}, {s.producer}, s.consumers, {s.d.Stack.Redis.PID()}, {s.d.Stack.Broker.PID()}} {
		seconds[i] = cpuSeconds(s.d.T, pids...)
	}
	return seconds
}

// perEvent returns the microseconds that each event has cost since before.
func (u usage) perEvent(before usage, events int) usage {
	for i := range u {
		u[i] = 1e6 * (u[i] - before[i]) / float64(events)
	}
	return u
}

func (u usage) String() string {
	texts := make([]string, len(u))
	for i, part := range parts {
		texts[i] = fmt.Sprintf("%s %.0f", part, u[i])
	}
	return strings.Join(texts, ", ")
}

func processIDs(replicas []*rig.Replica) (pids []int) {
	for _, r := range replicas {
		pids = append(pids, r.PID())
	}
	return pids
}
