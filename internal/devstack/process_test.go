package devstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

const idle = "echo up; exec tail -f /dev/null"

// shell returns a process that runs script, and is ready once that has printed "up".
func shell(t *testing.T, script string) *Process {
	t.Helper()
	dir := t.TempDir()
	p := &Process{
		Name:    "script",
		Path:    "sh",
		Args:    []string{"-c", script},
		LogFile: filepath.Join(dir, "logs", "script.log"),
		PIDFile: filepath.Join(dir, "script.pid"),
	}
	p.readyOnceLogged("up")
	t.Cleanup(p.Kill)
	return p
}

func TestRestartAppendsToTheLogAndKeepsThePIDFileCurrent(t *testing.T) {
	p := shell(t, idle)
	for range 2 {
		must(t, p.Start(t.Context()))
		wantErrorWith(t, p.Start(t.Context()), "already running")
		if got, want := readFile(t, p.PIDFile), fmt.Sprintln(p.PID()); got != want {
			t.Errorf("pid file holds %q, want %q", got, want)
		}
		p.Kill()
		if p.PID() != 0 || exists(p.PIDFile) {
			t.Error("a killed process still has a pid or a pid file")
		}
	}
	if got := readFile(t, p.LogFile); got != "up\nup\n" {
		t.Errorf("log holds %q", got)
	}
}

func TestAnEarlyExitIsReportedWithTheLog(t *testing.T) {
	err := shell(t, "echo port taken >&2; exit 3").Start(t.Context())
	wantErrorWith(t, err, "exit status 3", "port taken")
}

func TestAProcessThatIsNotReadyInTimeIsKilled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p := shell(t, idle)
	p.Ready = func(context.Context) error {
		cancel()
		return errors.New("still loading")
	}
	wantErrorWith(t, p.Start(ctx), "still loading", "canceled")
	if p.PID() != 0 {
		t.Error("it still runs")
	}
}

func TestAProcessThatNeverRanIsHarmless(t *testing.T) {
	p := shell(t, idle)
	p.Kill()
	must(t, p.Stop(0))
	if err := p.Signal(syscall.SIGSTOP); !errors.Is(err, os.ErrProcessDone) {
		t.Errorf("Signal: got %v", err)
	}
}

func TestStopEndsAFrozenProcessCleanly(t *testing.T) {
	p := shell(t, `tail -f /dev/null & trap 'kill -9 $!; exit 0' TERM; echo up; wait`)
	must(t, p.Start(t.Context()))
	must(t, p.Signal(syscall.SIGSTOP))
	must(t, p.Stop(time.Minute))
}

func TestStopKillsAfterTheGracePeriod(t *testing.T) {
	p := shell(t, "trap '' TERM; "+idle)
	must(t, p.Start(t.Context()))
	wantErrorWith(t, p.Stop(time.Millisecond), "killed")
}

func TestAChildHasItsOwnGroupAndSettings(t *testing.T) {
	t.Setenv("ORDERFLOW_ENV", "production")
	p := shell(t, `echo "[$ORDERFLOW_ENV][$ORDERFLOW_ORDERING]"; `+idle)
	p.Env = []string{"ORDERFLOW_ORDERING=global"}
	must(t, p.Start(t.Context()))
	if got := readFile(t, p.LogFile); got != "[][global]\nup\n" {
		t.Errorf("log holds %q", got)
	}
	if group, err := syscall.Getpgid(p.PID()); err != nil || group != p.PID() {
		t.Errorf("process %d is in group %d, error %v", p.PID(), group, err)
	}
}

func TestKeepAliveRestartsAndReports(t *testing.T) {
	p := shell(t, idle)
	must(t, p.Start(t.Context()))
	restarted := make(chan struct{}, 1)
	p.Ready = func(context.Context) error {
		restarted <- struct{}{}
		return nil
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var reports error
	var keeper sync.WaitGroup
	keeper.Go(func() { p.KeepAlive(ctx, func(err error) { reports = errors.Join(reports, err) }) })

	p.Kill()
	select {
	case <-restarted:
	case <-ctx.Done():
	}
	cancel()
	keeper.Wait()
	wantErrorWith(t, reports, "script ended", "killed")
	if p.PID() == 0 {
		t.Error("it is not running")
	}
}
