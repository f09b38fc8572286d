package mq

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"orderflow/internal/naming"
)

var errNotOurs = errors.New("the queue has been given up")

// lane is a queue while this replica has it. The library's own lock on a queue
// does not work, and it neither stops nor awaits a batch when the queue goes.
type lane struct {
	queue naming.Queue
	// ctx ends when the queue is given up.
	ctx    context.Context
	cancel context.CancelFunc
	busy   chan struct{}

	// next is the offset after the last finished batch, and committed the last
	// one that the broker was told. Both are 0 at first.
	next, committed atomic.Int64
	failing         atomic.Bool

	// Only the progress check uses these.
	seenOffset int64
	stillSince time.Time
}

// lanes are the queues that this replica has.
type lanes struct {
	mu   sync.Mutex
	open map[naming.Queue]*lane
}

// run runs a batch, alone on its queue, and notes the offset if it succeeds.
func (ls *lanes) run(queue naming.Queue, next int64, batch func(context.Context) error) error {
	ls.mu.Lock()
	ln := ls.open[queue]
	ls.mu.Unlock()
	if ln == nil {
		return errNotOurs
	}
	ln.busy <- struct{}{}
	defer func() { <-ln.busy }()
	err := ln.ctx.Err()
	if err == nil {
		err = batch(ln.ctx)
	}
	ln.failing.Store(err != nil)
	if err == nil {
		ln.next.Store(next)
	} else if ln.ctx.Err() != nil {
		return errNotOurs
	}
	return err
}

// keep opens a lane for each of the queues, and closes and returns the others.
func (ls *lanes) keep(queues []naming.Queue) (closed []*lane) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.open == nil {
		ls.open = map[naming.Queue]*lane{}
	}
	for q, ln := range ls.open {
		if !slices.Contains(queues, q) {
			ln.cancel()
			delete(ls.open, q)
			closed = append(closed, ln)
		}
	}
	for _, q := range queues {
		if ls.open[q] == nil {
			ln := &lane{queue: q, busy: make(chan struct{}, 1), stillSince: time.Now()}
			ln.ctx, ln.cancel = context.WithCancel(context.Background())
			ls.open[q] = ln
		}
	}
	return closed
}

func (ls *lanes) all() []*lane {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return slices.Collect(maps.Values(ls.open))
}

// awaitIdle waits until no batch runs, or ctx ends.
func (ln *lane) awaitIdle(ctx context.Context) {
	select {
	case ln.busy <- struct{}{}:
		<-ln.busy
	case <-ctx.Done():
	}
}

func (ln *lane) working() bool { return len(ln.busy) > 0 }
