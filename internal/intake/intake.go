// Package intake takes commands from sources that cannot be told "no", such as a shop's topics.
//
// Each message ends as an event, a duplicate or a declared ignore, or is held with its
// order as waiting or rejected. Where there is no room for that, its place in the source
// is kept instead. A source lets go of a message only once one of these is stored.
package intake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/mapping"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/order"
	"orderflow/internal/outbox"
	"orderflow/internal/store"
)

// quotaLife is how long a process goes by its own count of the room that is left.
const quotaLife = 500 * time.Millisecond

// ErrOff is the answer where the settings do not say how to read foreign messages.
var ErrOff = errors.New("plain_form.enabled is off in this program's settings; give it the deployment's plain_form settings")

// Intake maps foreign messages, and offers them to their orders.
type Intake struct {
	db     *store.DB
	admin  *mq.Admin
	orders *outbox.Orders
	limits config.Intake
	mapper *mapping.Mapper // nil if the plain form is off

	mu       sync.Mutex
	measured time.Time
	quota    outbox.Quota
	// since is when the deployment was first set up.
	since event.Time
	// latestSpans holds the latest span of each queue that this process reads.
	latestSpans map[naming.Queue]Span
}

// New returns a deployment's intake. With the plain form off, it can only list and skip.
func New(cfg *config.Config, db *store.DB, admin *mq.Admin, orders *outbox.Orders) *Intake {
	in := &Intake{db: db, admin: admin, orders: orders, limits: cfg.Intake, latestSpans: map[naming.Queue]Span{}}
	if cfg.PlainForm.Enabled {
		in.mapper, _ = cfg.Mapper() // loading the settings has checked them
	}
	return in
}

// CheckSettings says how a program's settings differ from what setup has recorded, if they do.
func CheckSettings(cfg *config.Config, layout *store.Layout) error {
	if !cfg.PlainForm.Enabled && len(layout.IntakeTopics) > 0 {
		return errors.New("the deployment reads the plain form, but plain_form.enabled is off here")
	}
	for _, topic := range cfg.IntakeTopics(layout.Topic()) {
		if !slices.Contains(layout.IntakeTopics, topic) {
			return fmt.Errorf("reading the plain form from %s is %w", topic, store.ErrNotSetUp)
		}
	}
	return nil
}

// Receive takes a batch from one queue. If it returns nil, the batch may be acknowledged.
func (in *Intake) Receive(ctx context.Context, messages []event.Message) error {
	fates, err := in.Submit(ctx, messages)
	if err != nil {
		return err
	}
	return in.noteOverflow(ctx, messages, fates)
}

// Submit settles the foreign ones among some messages, as far as there is room.
// It returns a fate for each message, which is empty for one of Orderflow's own.
func (in *Intake) Submit(ctx context.Context, messages []event.Message) ([]order.Fate, error) {
	return in.submit(ctx, messages, &in.quota)
}

// SubmitAll is Submit without limits, for messages that no source can give again.
func (in *Intake) SubmitAll(ctx context.Context, messages []event.Message) error {
	_, err := in.submit(ctx, messages, nil)
	return err
}

func (in *Intake) submit(ctx context.Context, messages []event.Message, quota *outbox.Quota) ([]order.Fate, error) {
	fates := make([]order.Fate, len(messages))
	var offers []order.Offer
	var messageOf []int // for each offer
	ignored := 0
	for i := range messages {
		if !messages[i].Foreign() {
			continue
		}
		made, err := in.Offers(ctx, messages[i])
		if err != nil {
			return nil, err
		}
		offers, messageOf = append(offers, made...), append(messageOf, slices.Repeat([]int{i}, len(made))...)
		if len(made) == 0 {
			fates[i] = order.Ignored
			ignored++
		}
	}
	if len(offers) > 0 {
		outcomes, err := in.orders.Offer(offers, quota)
		if err != nil {
			return nil, err
		}
		for k := range outcomes {
			i := messageOf[k]
			fates[i] = worse(fates[i], outcomes[k].Fate)
		}
		logRejections(outcomes)
	}
	return fates, in.orders.CountIgnored(ctx, ignored)
}

// bySeverity orders the fates, so that a message with several offers has one.
var bySeverity = []order.Fate{order.Ignored, order.Duplicate, order.Accepted, order.Waiting, order.Rejected, order.Overflowed}

func worse(a, b order.Fate) order.Fate {
	return bySeverity[max(slices.Index(bySeverity, a), slices.Index(bySeverity, b))]
}

// logRejections writes one line for a batch. A cause may quote a sender's text, so it stays out.
func logRejections(outcomes []order.Outcome) {
	rejected := slices.DeleteFunc(outcomes, func(o order.Outcome) bool { return o.Fate != order.Rejected })
	if len(rejected) > 0 {
		slog.Warn("rejected commands; see `orderctl parked list`", "count", len(rejected), "first", CaseID(&rejected[0].Offer))
	}
}

// Offers maps a message. One that is older than the deployment is backfill, as its events would have been.
func (in *Intake) Offers(ctx context.Context, m event.Message) ([]order.Offer, error) {
	if in.mapper == nil {
		return nil, ErrOff
	}
	since, err := in.measure(ctx)
	if err != nil {
		return nil, err
	}
	result := in.mapper.Map(m)
	for _, offer := range result.Offers {
		if offer.Report != nil {
			offer.Report.Command.Event.Backfill = m.Stored < since
		}
	}
	if len(result.OtherOrders) > 0 {
		in.preferKnownOrder(ctx, &result.Offers[0], result.OtherOrders)
	}
	return result.Offers, nil
}

// preferKnownOrder keeps a rejected message with the first of its possible orders that exists.
func (in *Intake) preferKnownOrder(ctx context.Context, offer *order.Offer, others []string) {
	orders, _ := in.orders.Get(ctx, append([]string{offer.OrderID}, others...)...) // without them, the first serves
	for i := range orders {
		if len(orders[i].History) > 0 {
			offer.OrderID = orders[i].ID
			return
		}
	}
}

// measure renews the quota if it is due, and returns when the deployment was first set up.
func (in *Intake) measure(ctx context.Context) (event.Time, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if time.Since(in.measured) < quotaLife {
		return in.since, nil
	}
	stats, err := in.orders.OfferStats(ctx)
	if err != nil {
		return 0, err
	}
	services, err := in.db.Services(ctx)
	if err != nil {
		return 0, err
	}
	if len(services) == 0 {
		return 0, store.ErrNotSetUp
	}
	in.quota.Offers.Store(in.limits.MaxHeld - stats.ByFate[order.Waiting] - stats.ByFate[order.Rejected])
	in.quota.Bytes.Store(in.limits.MaxHeldMiB<<20 - stats.HeldBytes)
	in.since, in.measured = slices.Min(slices.Collect(maps.Values(services))), time.Now()
	return in.since, nil
}

// Group returns the group in which a topic is read.
func (in *Intake) Group(topic string) string { return naming.IntakeGroup(in.db.Env, topic) }

// Queues returns every queue that the intake reads.
func (in *Intake) Queues(ctx context.Context) ([]naming.Queue, error) {
	return in.admin.Routes(ctx, in.db.Layout().IntakeTopics)
}

// ReadUpTo returns a time up to which every message of every source has been taken.
func (in *Intake) ReadUpTo(ctx context.Context) (event.Time, error) {
	upTo, err := in.db.Now(ctx)
	if err != nil {
		return 0, err
	}
	queues, err := in.Queues(ctx)
	if err != nil {
		return 0, err
	}
	for _, q := range queues {
		unread, err := in.admin.FirstUnread(ctx, in.Group(q.Topic), q)
		if err != nil {
			return 0, err
		}
		for _, m := range unread {
			upTo = min(upTo, m.Stored-1)
		}
	}
	return upTo, nil
}
