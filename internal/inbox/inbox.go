// Package inbox is the idempotency layer in front of a service. It makes each
// event take effect once and in order, however often and in whatever order the
// broker delivers it, and however many replicas think that it is theirs.
//
// All of that rests on one Record for each service and order, which changes
// only by compare-and-set, together with the event's effects.
package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/pace"
	"orderflow/internal/service"
	"orderflow/internal/telemetry"
)

// Caller calls a service's outside system. The id is an idempotency key.
type Caller interface {
	Call(ctx context.Context, id string, body []byte) error
}

// Options describe one replica of a service.
type Options struct {
	Rules service.Service
	// Caller is nil for a service without a webhook.
	Caller Caller
	// Orders is needed with a Caller, since each call has the order as of its event.
	Orders      OrderReader
	Webhook     config.Webhook
	Consumer    config.Consumer
	IgnoreTypes []string
	Replica     string
	// Since is when the service was set up. Earlier events send nothing.
	Since  event.Time
	Health *telemetry.Health
}

// Inbox is one replica of a service.
type Inbox struct {
	*Store
	Options

	gate   *gate
	limits *limits
	meter  *meter
	omit   event.Omission
	// calling holds the lease of each order that a worker here is busy with.
	calling sync.Map
	// nothingWaits spares an idle service the search for what is due.
	nothingWaits atomic.Bool
	// stopping ends when no more calls may start, aborting when the running
	// ones must end.
	stopping, aborting context.Context
	stop, abort        context.CancelFunc
}

// New returns an inbox. It needs Run beside the calls of Receive.
func New(s *Store, options Options) *Inbox {
	in := &Inbox{Store: s, Options: options, gate: newGate(options.Consumer.Retry.First), limits: newLimits(options.Webhook)}
	in.meter, in.omit = newMeter(s.Service), event.Omit(options.Webhook.Omit)
	in.stopping, in.stop = context.WithCancel(context.Background())
	in.aborting, in.abort = context.WithCancel(context.Background())
	in.shareLimits(1)
	return in
}

// Run takes up orders as they fall due. When ctx ends it takes no more events,
// gives running calls the grace period, and returns once they are recorded.
func (in *Inbox) Run(ctx context.Context) {
	context.AfterFunc(ctx, func() {
		in.gate.close()
		in.stop()
	})
	in.gate.setHalt(errors.New("starting")) // until watch has seen that no operator has paused the service
	var loops sync.WaitGroup
	loops.Go(func() { pace.Every(ctx, watchInterval, func() { in.Health.Report("Redis", in.watch(ctx)) }) })
	loops.Go(func() { pace.Every(ctx, dueInterval, func() { in.Health.Report("inbox/due", in.resumeDue(ctx)) }) })
	loops.Go(func() { pace.Every(ctx, unknownInterval, func() { _ = in.resumeUnknown(ctx) }) }) // watch reports Redis
	<-in.stopping.Done()

	graceOver := time.AfterFunc(in.Consumer.Grace, in.abort)
	defer graceOver.Stop()
	loops.Wait()
	in.gate.awaitIdle(context.WithoutCancel(ctx))
	in.abort()
}

// Receive takes messages from a queue. If it returns nil, each one is done or
// safely stored, and may be acknowledged. It blocks while the workers are
// busy or the service is paused, which leaves the backlog on the broker.
func (in *Inbox) Receive(ctx context.Context, messages []event.Message) error {
	arrivals, orderIDs := in.arriveAll(messages)
	play := func(i int, t *turn) {
		a := &arrivals[i]
		if a.err != nil && in.ignores(event.TypeOfTag(a.message.Tag)) {
			t.counts.events[Ignored]++
			return
		}
		before := t.edits
		if t.buried = t.admit(a); t.edits == before {
			t.passedOver(a)
		}
		if !t.Hold.concernsFirst() {
			t.advance()
		}
	}
	if in.db.Layout().Ordering == config.Global {
		return in.takeUpInLine(ctx, orderIDs, play)
	}
	return in.takeUp(ctx, fresh, orderIDs, play)
}

// takeUp gives each order a turn, as fast as the gate allows, and starts a
// worker for each turn that ends with a call to make.
func (in *Inbox) takeUp(ctx context.Context, from source, orderIDs []string, play func(i int, t *turn)) error {
	for done := 0; done < len(orderIDs); {
		n, err := in.gate.enter(ctx, from, len(orderIDs)-done)
		if err != nil {
			return err
		}
		turns := make([]turn, n)
		firstLease := rand.Uint64()>>1 + 1
		errs := in.update(orderIDs[done:done+n], func(i int, e edit) {
			turns[i] = turn{Inbox: in, edit: e, lease: firstLease + uint64(i)}
			play(done+i, &turns[i])
		})
		var batch counts
		workers, tested := 0, false
		for i := range turns {
			t := &turns[i]
			if errs[i] == nil && t.report(&batch) != nil {
				workers++
				go in.work(t.call)
			}
			tested = tested || t.call != nil || t.failure != nil
		}
		in.meter.add(&batch)
		if !tested {
			in.gate.probeAgain(from)
		}
		in.gate.leaveLine(n - workers)
		in.gate.leave(n - workers)
		if err := cmp.Or(errs...); err != nil {
			return fmt.Errorf("write to Redis: %w", err)
		}
		done += n
	}
	return nil
}
