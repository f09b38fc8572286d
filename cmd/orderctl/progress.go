package main

import (
	"fmt"
	"os"
	"time"

	"github.com/jedib0t/go-pretty/v6/progress"
	"golang.org/x/term"

	"orderflow/internal/display"
)

// bar shows progress on standard error, if that is a terminal.
type bar struct {
	*progress.Tracker

	writer   progress.Writer
	rendered chan struct{}
}

// startBar starts a bar. A total of 0 means that it is not known.
func startBar(title string, total int64, units progress.Units) *bar {
	b := &bar{Tracker: &progress.Tracker{Message: title, Total: total, Units: units, AutoStopDisabled: true}}
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return b
	}
	b.writer, b.rendered = progress.NewWriter(), make(chan struct{})
	b.writer.SetOutputWriter(os.Stderr)
	b.writer.SetAutoStop(true)
	b.writer.SetUpdateFrequency(100 * time.Millisecond)
	b.writer.Style().Visibility.ETA = total > 0
	b.writer.Style().Options.TimeInProgressPrecision, b.writer.Style().Options.TimeDonePrecision = time.Second, time.Second/10
	b.writer.AppendTracker(b.Tracker)
	go func() {
		defer close(b.rendered)
		b.writer.Render()
	}()
	return b
}

// SetTotal says how long the work is, once that is known.
func (b *bar) SetTotal(total int64) { b.UpdateTotal(total) }

// Add counts more as done.
func (b *bar) Add(n int) { b.Increment(int64(n)) }

// Write counts bytes as progress.
func (b *bar) Write(p []byte) (int, error) {
	b.Add(len(p))
	return len(p), nil
}

// say prints a line above the bar.
func (b *bar) say(format string, args ...any) {
	if text := display.Text(fmt.Sprintf(format, args...)); b.writer != nil {
		b.writer.Log("%s", text)
	} else {
		fmt.Fprintln(os.Stderr, text)
	}
}

func (b *bar) stop() {
	if b.MarkAsDone(); b.writer != nil {
		<-b.rendered
	}
}
