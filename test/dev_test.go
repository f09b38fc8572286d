//go:build integration

package test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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
	urlOf := func(key string) string {
		_, rest, _ := strings.Cut(read("env"), config.EnvName(key)+"=")
		return "http://" + strings.Fields(rest)[0]
	}
	dev := &devstack.Process{Name: "dev", Path: rig.Program("orderctl"), Args: []string{"dev", "--dir", dir}, LogFile: filepath.Join(dir, "output")}
	t.Cleanup(func() { _ = dev.Stop(rig.Patience) })
	start := func() api.Client {
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "env")))
		require.NoError(t, dev.Start(t.Context()))
		rig.Eventually(t, func() error { return rig.Expect(read("env") != "", "not ready: %s", read("output")) })
		return api.Client{URL: urlOf("http.listen")}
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

	assert.Contains(t, read("output"), urlOf("console.listen"))
	require.NoError(t, telemetry.Probe(t.Context(), urlOf("console.listen")))
	suggested := regexp.MustCompile(`.*orderctl trace O10001`).FindString(read("output"))
	story, err := exec.CommandContext(t.Context(), "sh", "-c", suggested).CombinedOutput()
	require.NoError(t, err, "%s", story)
	assert.Contains(t, string(story), first.EventID)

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
