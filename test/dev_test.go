//go:build integration

package test

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/config"
	"orderflow/internal/devstack"
	"orderflow/internal/telemetry"
	"orderflow/test/rig"
)

func TestDevRunsEverythingAndKeepsItsData(t *testing.T) {
	t.Parallel()
	dir := rig.Dir(t)
	read := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(dir, name)) // empty until it exists
		return string(text)
	}
	dev := &devstack.Process{Name: "dev", Path: rig.Program("orderctl"), Args: []string{"dev", "--dir", dir}, LogFile: filepath.Join(dir, "output")}
	t.Cleanup(func() { _ = dev.Stop(rig.Patience) })
	start := func() api.Client {
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "env")))
		require.NoError(t, dev.Start(t.Context()))
		rig.Eventually(t, func() error { return rig.Expect(read("env") != "", "not ready: %s", read("output")) })
		_, rest, _ := strings.Cut(read("env"), "ORDERFLOW_HTTP_LISTEN=")
		return api.Client{URL: "http://" + strings.Fields(rest)[0]}
	}
	place := func(client api.Client) api.Receipt {
		rig.Eventually(t, func() error { return telemetry.Probe(t.Context(), client.URL) })
		receipt, _, err := api.Call[api.Receipt](t.Context(), client, http.MethodPost, "/api/orders?wait=delivered", []byte(sampleOrder))
		require.NoError(t, err)
		return receipt
	}

	client := start()
	for _, service := range config.BuiltInServices {
		assert.Contains(t, read("output"), "✓ dev-"+service+"-service-order-events")
	}
	first := place(client)

	pid := read("redis.pid")
	number, err := strconv.Atoi(strings.TrimSpace(pid))
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(number, syscall.SIGKILL))
	rig.Eventually(t, func() error {
		return rig.Expect(read("redis.pid") != "" && read("redis.pid") != pid, "Redis was not restarted")
	})

	require.NoError(t, dev.Stop(rig.Patience))
	assert.NoFileExists(t, filepath.Join(dir, "broker.pid"))
	again := place(start())
	assert.True(t, again.Duplicate)
	assert.Equal(t, first.EventID, again.EventID)
}
