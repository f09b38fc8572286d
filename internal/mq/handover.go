package mq

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	rocketmq "github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"

	"orderflow/internal/naming"
)

// The library never unlocks a queue that it loses, and a dead replica's locks
// live on, so by itself a queue stands still for a minute whenever it changes
// hands. Here the new owner takes the lock away, from within the allocation
// strategy, and rebalances until it has its share.

const (
	tick = 500 * time.Millisecond
	// drainTimeout bounds the wait for a running batch on a queue that is lost.
	drainTimeout = 2 * time.Second
)

// share tracks whether this replica has the queues that it should.
type share struct {
	mu      sync.Mutex
	members []string // as of the last allocation
	settled bool     // that allocation changed nothing and met no trouble
	// restart makes the next allocation drop every queue. That is the only way
	// to abandon pulls which hang on a connection that has died.
	restart bool
}

func (s *share) startOver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.restart = true
}

func (s *share) takeRestart() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	restart := s.restart
	s.restart = false
	return restart
}

func (s *share) record(members []string, settled bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.members, s.settled = members, settled
}

func (s *share) fits(members []string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.settled && !s.restart && slices.Equal(s.members, members)
}

// allocate is the strategy. The library calls it just before it drops and takes
// queues, one call at a time.
func (l *Listener) allocate(ctx context.Context, self string, all []*primitive.MessageQueue, members []string) []*primitive.MessageQueue {
	// The library also subscribes to a retry topic, which stays empty.
	if len(all) == 0 || all[0].Topic != l.topic() || ctx.Err() != nil {
		return nil
	}
	l.crew.identify(self)
	l.report(ctx) // before any lock, so that others can take it away in turn
	members = l.crew.awake(members)
	inGroup := !l.share.takeRestart() && slices.Contains(members, self)

	var mine []*primitive.MessageQueue
	if inGroup {
		mine = consumer.AllocateByAveragely(l.Group, self, all, members)
	}
	queues := make([]naming.Queue, len(mine))
	for i, q := range mine {
		queues[i] = queueOf(q)
	}
	had := len(l.lanes.all())
	lost := l.lanes.keep(l.topic(), queues)
	l.giveUp(context.WithoutCancel(ctx), lost)
	gained := len(queues) > had-len(lost)
	if gained {
		l.rewindRebuilt(ctx, queues)
	}
	if gained || len(lost) > 0 {
		slog.Info("queues changed", "queues", len(queues), "replicas", len(members))
	}
	uncontested := l.seize(ctx, self, queues)
	l.share.record(members, inGroup && uncontested && !gained)
	return mine
}

// giveUp lets the running batches end, and tells the broker how far they got.
func (l *Listener) giveUp(ctx context.Context, lost []*lane) {
	ctx, cancel := context.WithTimeout(ctx, drainTimeout)
	defer cancel()
	for _, ln := range lost {
		ln.awaitIdle(ctx)
		l.commit(ctx, ln)
		l.Health.Report("inbox/"+ln.queue.String(), nil)
	}
}

// commit is best effort: an offset that is behind only causes duplicates. The
// library commits too, but late, and forgets offsets when it drops a queue.
func (l *Listener) commit(ctx context.Context, ln *lane) {
	if next := ln.next.Load(); next != ln.committed.Load() && l.admin.Commit(ctx, l.Group, ln.queue, next) == nil {
		ln.committed.Store(next)
	}
}

// rewindRebuilt starts again on queues that a broker has lost and begun anew.
// The library would wait for half a minute, and might then skip to the end.
func (l *Listener) rewindRebuilt(ctx context.Context, queues []naming.Queue) {
	for _, q := range queues {
		offset, err := l.admin.GroupOffset(ctx, l.Group, q)
		if err != nil {
			return
		}
		if end, err := l.admin.MaxOffset(ctx, q); err == nil && offset > end {
			_ = l.admin.Commit(ctx, l.Group, q, 0) // or else the library and the sweep mend it
		}
	}
}

// seize locks the queues, taking them from whoever has them. It reports true
// only if there was no need to.
func (l *Listener) seize(ctx context.Context, self string, queues []naming.Queue) (uncontested bool) {
	uncontested = true
	for _, part := range byBroker(queues) {
		locked, err := l.admin.lock(ctx, l.Group, self, part)
		uncontested = uncontested && locked
		if locked || err != nil {
			continue
		}
		// Failures here are met again on the next pass.
		for _, other := range l.crew.others() {
			_ = l.admin.unlock(ctx, l.Group, other, part)
		}
		_, _ = l.admin.lock(ctx, l.Group, self, part)
	}
	return uncontested
}

func (l *Listener) report(ctx context.Context) {
	if wasAway := l.crew.refresh(ctx, l.Roster); wasAway {
		l.share.record(nil, false)
	}
}

// steer commits, watches the broker, and rebalances while the share is wrong.
func (l *Listener) steer(ctx context.Context, client rocketmq.PushConsumer) {
	members, err := l.admin.Members(ctx, l.Queues[0].Broker, l.Group)
	if ctx.Err() != nil {
		return
	}
	self := l.crew.self()
	if err == nil && self != "" && !slices.Contains(members, self) {
		err = fmt.Errorf("the broker does not count this replica in %s", l.Group)
	}
	l.Health.Report("RocketMQ/group", err)
	if err != nil {
		l.share.startOver()
	} else {
		for _, ln := range l.lanes.all() {
			l.commit(ctx, ln)
		}
	}
	if l.share.fits(l.crew.awake(members)) {
		l.Health.Report("RocketMQ/share", nil)
		return
	}
	// On a running client, Start refreshes the route, sends a heartbeat and
	// rebalances under the library's mutex. Its Rebalance skips that mutex.
	l.Health.Report("RocketMQ", client.Start())
}
