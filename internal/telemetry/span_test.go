package telemetry

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyAWellFormedTraceParentIsPassedOn(t *testing.T) {
	const good = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	require.Equal(t, good, TraceParent(Continue(t.Context(), good)))
	for _, bad := range []string{"", "nonsense", good + "\n"} {
		require.Empty(t, TraceParent(Continue(t.Context(), bad)))
	}
}
