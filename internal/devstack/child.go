package devstack

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const tailLines = 20

// child is one run of a Process.
type child struct {
	process  *os.Process
	logFile  string
	logStart int64         // where this run's output begins
	done     chan struct{} // closed once it has ended and its pid file is gone
	exitErr  error         // valid once done is closed
}

func startChild(p *Process) (*child, error) {
	c := &child{logFile: p.LogFile, done: make(chan struct{})}
	if c.logFile == "" {
		c.logFile = os.DevNull
	}
	log, err := openForAppend(c.logFile)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	if c.logStart, err = log.Seek(0, io.SeekEnd); err != nil {
		return nil, err
	}

	cmd := exec.Command(p.Path, p.Args...) //nolint:noctx // The child outlives the context that bounds its start.
	cmd.Env = childEnv(p.Env)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = childAttributes()
	started := make(chan error)
	go c.run(cmd, p.PIDFile, started)
	if err := <-started; err != nil {
		return nil, err
	}
	return c, nil
}

func (c *child) run(cmd *exec.Cmd, pidFile string, started chan<- error) {
	// Linux sends the parent-death signal when the starting thread ends, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer close(c.done)

	if err := cmd.Start(); err != nil {
		started <- err
		return
	}
	c.process = cmd.Process
	if pidFile != "" {
		if err := writeFile(pidFile, strconv.Itoa(c.process.Pid)+"\n"); err != nil {
			_ = c.process.Kill()
			_ = cmd.Wait()
			started <- err
			return
		}
		defer os.Remove(pidFile)
	}
	started <- nil
	c.exitErr = cmd.Wait()
}

// childEnv leaves out the caller's own Orderflow settings, which may point at another deployment.
func childEnv(extra []string) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "ORDERFLOW_")
	})
	return append(inherited, extra...)
}

func (c *child) running() bool {
	if c == nil {
		return false
	}
	select {
	case <-c.done:
		return false
	default:
		return true
	}
}

// kill ends the whole process group, and with it helpers such as Redis's log rewriter.
func (c *child) kill() {
	if c.running() {
		_ = syscall.Kill(-c.process.Pid, syscall.SIGKILL) // It fails only if the group has just ended.
		<-c.done
	}
}

// output returns what this run has written so far.
func (c *child) output() (string, error) {
	log, err := os.Open(c.logFile)
	if err != nil {
		return "", err
	}
	defer log.Close()
	if _, err := log.Seek(c.logStart, io.SeekStart); err != nil {
		return "", err
	}
	output, err := io.ReadAll(log)
	return string(output), err
}

// exitReason is never nil, unlike exitErr.
func (c *child) exitReason() error {
	if c.exitErr == nil {
		return errors.New("exit status 0")
	}
	return c.exitErr
}

func (c *child) withLogTail(err error) error {
	output, readErr := c.output()
	if readErr != nil || output == "" {
		return err
	}
	return fmt.Errorf("%w; %s ends with:\n%s", err, c.logFile, lastLines(output))
}

func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
