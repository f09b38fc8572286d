package inbox

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/store"
)

const (
	dueInterval     = 250 * time.Millisecond
	duePerShard     = 64
	unknownInterval = 15 * time.Second
	watchInterval   = 500 * time.Millisecond
)

// HealthName is the name under which a replica reports that it has paused.
const HealthName = "service"

// resumeDue takes up the orders whose retry is due or whose lease has run out,
// whichever replica had them before.
func (in *Inbox) resumeDue(ctx context.Context) error {
	for !in.nothingWaits.Load() {
		orderIDs, err := in.due(ctx)
		if err != nil {
			return fmt.Errorf("reach Redis: %w", err)
		}
		err = in.takeUp(ctx, overdue, orderIDs, func(_ int, t *turn) {
			if t.Hold.Due != 0 && t.Hold.Due <= t.tx.Now {
				t.advance()
			}
		})
		if err != nil || len(orderIDs) < duePerShard {
			return err
		}
	}
	return nil
}

// due lists due orders in random order, so that replicas seldom meet. It leaves
// out those whose worker here is only waiting for Redis.
func (in *Inbox) due(ctx context.Context) ([]string, error) {
	now, err := in.db.Now(ctx)
	if err != nil {
		return nil, err
	}
	replies, err := eachShard(ctx, in.Store, func(pipe redis.Pipeliner, keys store.InboxKeys) *redis.StringSliceCmd {
		return pipe.ZRangeArgs(ctx, redis.ZRangeArgs{Key: keys.Due(), ByScore: true, Start: 0, Stop: int64(now), Count: duePerShard})
	})
	var orderIDs []string
	for _, reply := range replies {
		for _, id := range reply.Val() {
			if _, busy := in.calling.Load(id); !busy {
				orderIDs = append(orderIDs, id)
			}
		}
	}
	rand.Shuffle(len(orderIDs), func(i, j int) { orderIDs[i], orderIDs[j] = orderIDs[j], orderIDs[i] })
	return orderIDs, err
}

// resumeUnknown takes up the orders that an older build, or one with other
// settings, has left waiting.
func (in *Inbox) resumeUnknown(ctx context.Context) error {
	for page, err := range in.Held(ctx, Unknown) {
		var orderIDs []string
		for _, held := range page {
			if a := in.arrive(held.Record.Waiting[0].Message); a.event.Known() || in.ignores(a.event.Type) {
				orderIDs = append(orderIDs, held.OrderID)
			}
		}
		if err == nil {
			err = in.takeUp(ctx, overdue, orderIDs, func(_ int, t *turn) {
				if t.Hold.Reason == Unknown {
					t.Hold.become(Woken, t.tx.Now)
					t.advance()
				}
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// watch learns what the service's other replicas have done.
func (in *Inbox) watch(ctx context.Context) error {
	stats, err := in.Stats(ctx)
	if err != nil {
		return fmt.Errorf("reach Redis: %w", err)
	}
	replicas, _, err := in.db.Roster(in.Service, in.db.Layout().Topic()).Replicas(ctx)
	if err != nil {
		return fmt.Errorf("reach Redis: %w", err)
	}
	pause, err := in.db.Pause(ctx, in.Service)
	if err != nil {
		return fmt.Errorf("reach Redis: %w", err)
	}
	var halt error
	if pause != nil {
		halt = fmt.Errorf("paused by %s until `orderctl resume %s`: %s", pause.Name, in.Service, cmp.Or(pause.Reason, "no reason given"))
	}
	in.gate.learnOfSuccess(stats.lastSuccess)
	if in.gate.pause() != nil {
		if retrying, err := in.Tally(ctx, Retrying); err == nil && retrying.Orders == 0 {
			in.gate.forgetFailures() // an operator has dealt with them, and nothing is left to probe with
		}
	}
	in.nothingWaits.Store(stats.Waiting == 0)
	in.gate.setFull(stats.Waiting+stats.DeadLetters >= in.Consumer.MaxWaiting)
	in.shareLimits(max(1, len(replicas)))
	in.gate.setHalt(halt)
	in.Health.Report(HealthName, in.gate.pause())
	return nil
}
