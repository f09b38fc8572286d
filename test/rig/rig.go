// Package rig runs Orderflow's built programs on a real broker and a real
// Redis, for tests and benchmarks, and checks what they did.
package rig

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderflow/internal/devstack"
	"orderflow/internal/pace"
)

// Patience bounds every wait. It is there to end a broken run, not to assert a speed.
const Patience = 2 * time.Minute

var (
	workDir string
	shared  *devstack.Stack
)

// RocketMQ is the version that every stack runs. The flag -rocketmq sets it.
var RocketMQ = devstack.RocketMQ5

// Main builds the programs and any extra packages, and runs the tests. Logs stay after a failure.
func Main(m *testing.M, extra ...string) int {
	flag.Var(&RocketMQ, "rocketmq", "the version of RocketMQ to run")
	var err error
	if workDir, err = os.MkdirTemp("", "orderflow-test-"); err != nil {
		fmt.Println(err)
		return 1
	}
	build := append([]string{"build", "-o", Program("") + "/", "orderflow/cmd/..."}, extra...)
	if output, err := exec.CommandContext(context.Background(), "go", build...).CombinedOutput(); err != nil {
		fmt.Printf("build: %v\n%s", err, output)
		return 1
	}
	code := m.Run()
	if shared != nil {
		shared.Close()
	}
	if code != 0 {
		fmt.Println("logs are in", workDir)
	} else if err := os.RemoveAll(workDir); err != nil {
		fmt.Println(err)
	}
	return code
}

// Program returns the path of one of the built programs.
func Program(name string) string { return filepath.Join(workDir, "bin", name) }

// Dir returns a new folder that outlives a failed test.
func Dir(t testing.TB) string {
	dir, err := os.MkdirTemp(workDir, filepath.Base(t.Name())+"-") //nolint:usetesting // t.TempDir would delete the logs
	require.NoError(t, err)
	return dir
}

var startShared = sync.OnceValue(func() (err error) {
	if shared, err = devstack.New(context.Background(), devstack.Options{Dir: filepath.Join(workDir, "shared"), RocketMQ: RocketMQ}); err != nil {
		return err
	}
	return shared.Start(context.Background())
})

// SharedStack returns servers for tests that do not break them.
func SharedStack(t testing.TB) *devstack.Stack {
	require.NoError(t, startShared())
	return shared
}

// IdleStack is StackWith for a test that changes only the broker's settings.
func IdleStack(t testing.TB, brokerSettings map[string]string) *devstack.Stack {
	return StackWith(t, devstack.Options{BrokerSettings: brokerSettings})
}

// OwnStack returns running servers that the test may break.
func OwnStack(t testing.TB) *devstack.Stack {
	stack := IdleStack(t, nil)
	require.NoError(t, stack.Start(t.Context()))
	return stack
}

// Restart kills a process and starts it again.
func Restart(t testing.TB, p *devstack.Process) {
	t.Helper()
	p.Kill()
	require.NoError(t, p.Start(t.Context()))
}

// Eventually waits until check returns nil, or fails with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) || !pace.Sleep(t.Context(), 50*time.Millisecond) {
			t.Fatalf("gave up waiting: %v", err)
		}
	}
}

// Expect returns an error with the message unless ok.
func Expect(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

// File returns the path of a new file that holds text.
func File(t testing.TB, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}
