package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/pace"
	"orderflow/internal/store"
)

const (
	keptDifferences = 1000
	// clockSlack is how far an event's time may be behind that of one which was
	// accepted before it: a command reads the clock, and is stored a little later.
	clockSlack = 10 * time.Second
)

// Reconcile compares the history with the services' records, and the totals
// with the sum of the orders. It is exact under traffic, and its memory does
// not grow with the orders.
type Reconcile struct {
	Repair bool
	By     store.Operator
	// Progress hears how many records have been read.
	Progress func(records int)
}

// Reconciliation is what was found.
type Reconciliation struct {
	Orders int `json:"orders"`
	// UnderWay, Held and Skipped count events that are no differences: still on
	// the broker or in the outbox, waiting in a service, or skipped by an operator.
	UnderWay int `json:"underWay"`
	Held     int `json:"held"`
	Skipped  int `json:"skipped"`
	// Unchecked lists the services whose totals were not checked, for want of their rules.
	Unchecked []string `json:"totalsUnchecked,omitempty"`

	Found    int `json:"found"`
	Repaired int `json:"repaired"`
	// Differences holds the first of those found.
	Differences []Difference `json:"differences"`
}

// Difference is one thing that is not as it should be.
type Difference struct {
	Service  string `json:"service"`
	OrderID  string `json:"orderId,omitempty"`
	Text     string `json:"text"`
	Repaired bool   `json:"repaired"`
}

type reconciler struct {
	*Deployment
	Reconcile
	Reconciliation

	// horizons holds, by service and shard, the time up to which it should have every event.
	horizons [][]event.Time
}

// Reconcile runs a reconciliation.
func (d *Deployment) Reconcile(ctx context.Context, options Reconcile) (Reconciliation, error) {
	r := &reconciler{Deployment: d, Reconcile: options}
	err := r.run(ctx)
	return r.Reconciliation, err
}

func (r *reconciler) run(ctx context.Context) (err error) {
	if r.horizons, err = r.Deployment.horizons(ctx); err != nil {
		return err
	}
	snapshot, err := r.DB.Freeze(ctx, r.Services())
	if err != nil {
		return err
	}
	renewing, stop := context.WithCancel(ctx)
	var renewer sync.WaitGroup
	renewer.Go(func() { pace.Every(renewing, store.SnapshotTerm/5, func() { _ = snapshot.Renew(renewing) }) }) // checked at the end
	defer func() { stop(); renewer.Wait(); snapshot.Close(ctx) }()

	if err := r.eachOrder(ctx, func(shard store.Shard, ids []string) error { return r.checkHistories(ctx, shard, ids) }); err != nil {
		return err
	}
	wrong, err := r.wrongTotals(ctx)
	if err = errors.Join(err, snapshot.Renew(ctx)); err != nil {
		return err
	}
	for _, w := range wrong {
		if r.Repair {
			if err := w.service.Correct(ctx, w.shard, w.stored, w.want, r.By); err != nil {
				return err
			}
		}
		r.note(Difference{Service: w.service.Service, Text: w.String(), Repaired: r.Repair})
	}
	return nil
}

func (r *reconciler) note(d Difference) {
	if r.Found++; d.Repaired {
		r.Repaired++
	}
	if len(r.Differences) < keptDifferences {
		r.Differences = append(r.Differences, d)
	}
}

func (r *reconciler) checkHistories(ctx context.Context, shard store.Shard, orderIDs []string) error {
	r.Progress(len(orderIDs))
	r.Orders += len(orderIDs)
	lost, err := r.lost(ctx, orderIDs, r.services, func(s int, record *inbox.Record, e event.Event) bool {
		return r.compare(ctx, r.services[s].Service, e, record, r.horizons[s][shard.Index])
	})
	if err != nil {
		return err
	}
	return r.republish(ctx, shard, lost)
}

// compare notes what has become of an event in a service, and reports whether it is lost.
func (r *reconciler) compare(ctx context.Context, service string, e event.Event, record *inbox.Record, horizon event.Time) (lost bool) {
	differ := func(format string, repaired bool) {
		r.note(Difference{service, e.Data.OrderID, fmt.Sprintf(format, e.Seq, e.Type), repaired})
	}
	switch id, has := record.Has(e.Seq); {
	case !has && !r.publishedBy(ctx, e, horizon):
		r.UnderWay++
	case !has:
		differ("never got event %d, %s", r.Repair)
		return true
	case id != "" && id != e.ID:
		differ("has another event than the history's as event %d, %s", false)
	case !record.Over(e.Seq):
		r.Held++
	case record.Receipt(e.Seq).Outcome == inbox.Skipped:
		r.Skipped++
	}
	return false
}

// publishedBy reports whether an event had left the outbox by the horizon. Its own
// time is a little before it entered, so near the horizon that does not tell.
func (r *reconciler) publishedBy(ctx context.Context, e event.Event, horizon event.Time) bool {
	if e.Time > horizon || e.Time <= horizon.Add(-clockSlack) {
		return e.Time <= horizon
	}
	last := event.Time(r.DB.ZScore(ctx, r.DB.ShardOf(e.Data.OrderID).Activity(), e.Data.OrderID).Val()) // 0 if unknown
	return last >= e.Time && last <= horizon
}

func (r *reconciler) republish(ctx context.Context, shard store.Shard, events []event.Event) error {
	if !r.Repair || len(events) == 0 {
		return nil
	}
	action := r.By.Did("repair")
	action.Subject = fmt.Sprintf("republished %d events, the first of %s", len(events), events[0].Data.OrderID)
	if err := r.DB.Record(ctx, action); err != nil {
		return err
	}
	return r.orders.Republish(ctx, shard, events)
}

// horizons works out how far each service has come. What is in the outbox, or
// on a queue behind a message that the service has not read, is under way.
func (d *Deployment) horizons(ctx context.Context) ([][]event.Time, error) {
	published := make([]event.Time, len(d.DB.Shards))
	for i, shard := range d.DB.Shards {
		var err error
		if published[i], err = d.orders.PublishedUpTo(ctx, shard); err != nil {
			return nil, err
		}
	}
	queues, err := d.queues(ctx)
	if err != nil {
		return nil, err
	}
	horizons := make([][]event.Time, len(d.services))
	for s, service := range d.services {
		horizons[s] = slices.Clone(published)
		for _, queue := range queues {
			unread, err := d.admin.FirstUnread(ctx, d.group(service.Service, queue.Topic), queue)
			if err != nil {
				return nil, err
			}
			for _, m := range unread {
				e, err := d.decoder.Decode(m)
				for i, shard := range d.DB.Shards {
					if err == nil {
						horizons[s][i] = min(horizons[s][i], e.Time.Add(-clockSlack))
					} else if d.DB.Layout().Queue(shard) == queue {
						horizons[s][i] = 0 // a stranger's message tells nothing of what is behind it
					}
				}
			}
		}
	}
	return horizons, nil
}
