package devstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	pollInterval = 20 * time.Millisecond

	minRestartDelay = 100 * time.Millisecond
	maxRestartDelay = 5 * time.Second
)

var errAlreadyRunning = errors.New("already running")

// Process is a program that can be started, ended and started again. Its methods are safe
// for concurrent use; change its fields only between runs.
type Process struct {
	Name    string
	Path    string
	Args    []string
	Env     []string                    // added to this process's environment, less its ORDERFLOW_ variables
	LogFile string                      // optional; both output streams are appended to it
	PIDFile string                      // optional; exists while the program runs
	Ready   func(context.Context) error // optional; Start polls it until it returns nil

	mu     sync.Mutex
	latest *child
}

// Start runs the program and waits until it is ready. ctx bounds only that wait: a program
// that is not ready in time is killed, and one that is ready runs on.
func (p *Process) Start(ctx context.Context) error {
	c, err := p.launch(ctx)
	if err != nil {
		return fmt.Errorf("start %s: %w", p.Name, err)
	}
	if err := p.awaitReady(ctx, c); err != nil {
		c.kill()
		return c.withLogTail(err)
	}
	return nil
}

func (p *Process) launch(ctx context.Context) (*child, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if p.latest.running() {
		return nil, errAlreadyRunning
	}
	c, err := startChild(p)
	if err == nil {
		p.latest = c
	}
	return c, err
}

func (p *Process) awaitReady(ctx context.Context, c *child) error {
	if p.Ready == nil {
		return nil
	}
	for {
		notReady := p.Ready(ctx)
		if notReady == nil {
			return nil
		}
		select {
		case <-c.done:
			return fmt.Errorf("%s ended before it was ready: %w", p.Name, c.exitReason())
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready (%w): %w", p.Name, notReady, ctx.Err())
		case <-time.After(pollInterval):
		}
	}
}

// readyOnceLogged makes p ready when its current run prints phrase. Unlike an open port,
// that cannot come too early, or from another program.
func (p *Process) readyOnceLogged(phrase string) {
	p.Ready = func(context.Context) error {
		c := p.child()
		if !c.running() {
			return os.ErrProcessDone
		}
		output, err := c.output()
		if err == nil && !strings.Contains(output, phrase) {
			return fmt.Errorf("no %q in its log", phrase)
		}
		return err
	}
}

func (p *Process) child() *child {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.latest
}

// PID returns the program's process id, or 0 if it is not running.
func (p *Process) PID() int {
	if c := p.child(); c.running() {
		return c.process.Pid
	}
	return 0
}

// Signal sends sig to the program. The error wraps [os.ErrProcessDone] if it is not running.
func (p *Process) Signal(sig syscall.Signal) error {
	err := os.ErrProcessDone
	if c := p.child(); c.running() {
		err = c.process.Signal(sig)
	}
	if err != nil {
		return fmt.Errorf("signal %s: %w", p.Name, err)
	}
	return nil
}

// Kill sends SIGKILL and waits for the end. It does nothing if the program is not running.
func (p *Process) Kill() {
	p.child().kill()
}

// Stop sends SIGTERM, waits, and kills the program after grace. It returns how the latest
// run ended, even if that was earlier: nil for exit status 0, or if there was no run.
func (p *Process) Stop(grace time.Duration) error {
	c := p.child()
	if c == nil {
		return nil
	}
	// Both fail only if it has ended. SIGCONT lets a frozen program see the SIGTERM.
	_ = c.process.Signal(syscall.SIGTERM)
	_ = c.process.Signal(syscall.SIGCONT)
	select {
	case <-c.done:
	case <-time.After(grace):
		c.kill()
	}
	if c.exitErr != nil {
		return fmt.Errorf("%s: %w", p.Name, c.exitErr)
	}
	return nil
}

// KeepAlive starts the program again whenever it ends, and tells report of each end and each
// failed start. It returns when ctx ends, and leaves a ready program running.
func (p *Process) KeepAlive(ctx context.Context, report func(error)) {
	delay := minRestartDelay
	for ctx.Err() == nil {
		if c := p.child(); c != nil {
			watchedSince := time.Now()
			select {
			case <-ctx.Done():
				return
			case <-c.done:
			}
			if time.Since(watchedSince) > maxRestartDelay {
				delay = minRestartDelay
			}
			if ctx.Err() == nil {
				report(fmt.Errorf("%s ended: %w", p.Name, c.exitReason()))
			}
		}
		for pause(ctx, delay) == nil {
			delay = min(2*delay, maxRestartDelay)
			err := p.Start(ctx)
			if err == nil || errors.Is(err, errAlreadyRunning) || ctx.Err() != nil {
				break
			}
			report(err)
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
