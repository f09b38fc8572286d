package rig

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/devstack"
	"orderflow/internal/telemetry"
)

// Replica is a producer or a consumer.
type Replica struct {
	*devstack.Process

	// Service is empty for a producer.
	Service string
	URL     string
	t       testing.TB
}

// Readiness returns what the replica waits for, or nil.
func (r *Replica) Readiness() error { return telemetry.Probe(r.t.Context(), r.URL) }

// AwaitProblem waits until the replica's readiness names each of the texts.
func (r *Replica) AwaitProblem(texts ...string) {
	r.t.Helper()
	Eventually(r.t, func() error {
		said := fmt.Sprint(r.Readiness())
		return Expect(!slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(said, text) }),
			"%s should name %q, but says: %s", r.Name, texts, said)
	})
}

// Freeze stops the replica as a suspended machine would be stopped.
func (r *Replica) Freeze() { require.NoError(r.t, r.Signal(syscall.SIGSTOP)) }

// Thaw lets a frozen replica go on.
func (r *Replica) Thaw() { require.NoError(r.t, r.Signal(syscall.SIGCONT)) }

// Instance returns the name under which the replica runs now.
func (r *Replica) Instance() string {
	log := r.Log()
	return strings.Fields(log[strings.LastIndex(log, "instance=")+len("instance="):])[0]
}

// Log returns what the replica has logged.
func (r *Replica) Log() string {
	log, err := os.ReadFile(r.LogFile)
	require.NoError(r.t, err)
	return string(log)
}

// Client returns a client for a producer.
func (r *Replica) Client() api.Client { return api.Client{URL: r.URL} }

// MustFetch returns one of the replica's pages.
func (r *Replica) MustFetch(path string) string {
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.URL+path, nil)
	require.NoError(r.t, err)
	response, err := http.DefaultClient.Do(request)
	require.NoError(r.t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	require.Equal(r.t, http.StatusOK, response.StatusCode, path)
	return string(page)
}
