package mq

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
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

// allocate is the strategy. The library calls it just before it drops and takes
// queues, one call at a time.
func (l *Listener) allocate(ctx context.Context, self string, all []*primitive.MessageQueue, members []string) []*primitive.MessageQueue {
	// The library also subscribes to a retry topic, which stays empty.
	if len(all) == 0 || all[0].Topic != l.Topic || ctx.Err() != nil {
		return nil
	}
	l.crew.identify(self)
	l.report(ctx) // before any lock, so that others can take it away in turn
	members = l.crew.awake(members)
	leftOut := l.share.begin(members, queuesOf(all))
	inGroup := slices.Contains(members, self) && !l.crew.cutOff()

	var mine []*primitive.MessageQueue
	if inGroup {
		mine = slices.DeleteFunc(consumer.AllocateByAveragely(l.Group, self, all, members),
			func(q *primitive.MessageQueue) bool { return leftOut[q.BrokerName] })
	}
	queues := queuesOf(mine)
	had := len(l.lanes.all())
	lost := l.lanes.keep(queues)
	l.giveUp(context.WithoutCancel(ctx), lost)
	gained := len(queues) > had-len(lost)
	if gained {
		l.rewindRebuilt(ctx, queues)
	}
	if gained || len(lost) > 0 {
		slog.Info("queues changed", "topic", l.Topic, "queues", len(queues), "replicas", len(members))
	}
	if uncontested := l.seize(ctx, self, queues); !uncontested || gained || !inGroup {
		l.share.unsettle()
	}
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
	for _, part := range naming.ByBroker(queues) {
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
		l.share.unsettle()
	}
}

// steer commits, watches the brokers, and rebalances while the share is wrong.
func (l *Listener) steer(ctx context.Context, client rocketmq.PushConsumer) {
	if route, err := l.admin.Route(ctx, l.Topic); err == nil { // without a name server, the last one serves
		l.route = route
	}
	var members []string
	var trouble error
	for broker := range naming.ByBroker(l.route) {
		listed, err := l.visit(ctx, broker)
		if l.share.setDown(broker, err != nil); err == nil {
			members = listed
		}
		trouble = cmp.Or(trouble, err)
	}
	if ctx.Err() != nil {
		return
	}
	l.Health.Report(l.healthName("group"), trouble)
	if trouble == nil && l.share.fits(l.crew.awake(members), l.route) {
		l.Health.Report(l.healthName("share"), nil)
		return
	}
	// On a running client, Start refreshes the route, sends a heartbeat and
	// rebalances under the library's mutex. Its Rebalance skips that mutex.
	l.Health.Report(l.healthName("client"), client.Start())
}

// visit commits a broker's queues, and returns the members that it counts.
func (l *Listener) visit(ctx context.Context, broker string) ([]string, error) {
	members, err := l.admin.Members(ctx, broker, l.Group)
	if err != nil {
		return nil, err
	}
	if self := l.crew.self(); self != "" && !slices.Contains(members, self) {
		return nil, fmt.Errorf("%s does not count this replica in %s", broker, l.Group)
	}
	for _, ln := range l.lanes.all() {
		if ln.queue.Broker == broker {
			l.commit(ctx, ln)
		}
	}
	return members, nil
}
