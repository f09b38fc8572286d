package ops

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"slices"
	"strconv"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/naming"
	"orderflow/internal/store"
)

// sweepBudget bounds what one pass republishes for a shard, so that catching
// up does not crowd new orders out of the outbox.
const sweepBudget = 10_000

// Sweep republishes the events that a service has read past and still lacks.
// A broker may lose its disk or expire a message, and a lost last event leaves
// no gap for the service to notice.
type Sweep struct {
	*Deployment

	marks map[markKey]mark
}

type markKey struct {
	shard   store.Shard
	service string
}

// mark says that all of a shard's events up to a time lie before an offset of its queue.
type mark struct {
	time   event.Time
	queue  naming.Queue
	offset int64
	// doubtful are the parts of the service's digest that have differed at every
	// look since. It has every such event that falls into another part.
	doubtful store.Parts
}

// window is a span of activity for which a service should have everything.
type window struct {
	service  *inbox.Store
	from, to event.Time
	// whole is set if the digests show that it has.
	whole bool
}

// NewSweep returns a sweep. How far it has come is kept in Redis.
func (d *Deployment) NewSweep() *Sweep { return &Sweep{d, map[markKey]mark{}} }

// Pass checks what each service has read since the last pass.
func (s *Sweep) Pass(ctx context.Context) error {
	var errs []error
	for _, shard := range s.DB.Shards {
		windows, err := s.readPast(ctx, shard)
		if err == nil {
			err = s.sweep(ctx, shard, windows)
		}
		errs = append(errs, err)
	}
	return cmp.Or(errs...)
}

// readPast returns a window for each service that has passed its mark, and
// sets it a new mark.
func (s *Sweep) readPast(ctx context.Context, shard store.Shard) ([]window, error) {
	queue := s.DB.Layout().Queue(shard)
	next := mark{queue: queue}
	var err error
	if next.time, err = s.orders.PublishedUpTo(ctx, shard); err != nil {
		return nil, err
	}
	if next.offset, err = s.admin.MaxOffset(ctx, queue); err != nil {
		return nil, err
	}
	swept, err := s.DB.HGetAll(ctx, shard.Swept()).Result()
	if err != nil {
		return nil, err
	}
	var windows []window
	for _, service := range s.services {
		offset, err := s.admin.GroupOffset(ctx, s.group(service.Service, queue.Topic), queue)
		if err != nil {
			return nil, err
		}
		if next.doubtful, err = s.DB.Lacking(ctx, shard, service.Service); err != nil {
			return nil, err
		}
		key := markKey{shard, service.Service}
		m := s.marks[key]
		m.doubtful &= next.doubtful
		if m.queue != queue || offset >= next.offset || next.offset < m.offset { // the last: the queue was lost and begun anew
			m = next
		}
		if s.marks[key] = m; offset >= m.offset {
			from, _ := strconv.ParseInt(swept[service.Service], 10, 64) // 0 at first
			windows, s.marks[key] = append(windows, window{service, event.Time(from), m.time, m.doubtful == 0}), next
		}
	}
	return windows, nil
}

// sweep reads the orders themselves only for a service whose digest differs.
func (s *Sweep) sweep(ctx context.Context, shard store.Shard, all []window) error {
	whole := slices.DeleteFunc(slices.Clone(all), func(w window) bool { return !w.whole })
	windows := slices.DeleteFunc(all, func(w window) bool { return w.whole })
	if err := s.noteSwept(ctx, shard, whole, math.MaxInt64); err != nil || len(windows) == 0 {
		return err
	}
	from, to := windows[0].from, windows[0].to
	for _, w := range windows {
		from, to = min(from, w.from), max(to, w.to)
	}
	republished := 0
	for page, err := range s.DB.Indexed(ctx, shard.Activity(), from, to) {
		var lost []event.Event
		if err == nil {
			lost, err = s.lostIn(ctx, page.Members, windows)
		}
		if err == nil {
			err = s.orders.Republish(ctx, shard, lost)
		}
		if err == nil {
			err = s.noteSwept(ctx, shard, windows, page.End)
		}
		if err != nil {
			return err
		}
		if republished += len(lost); republished >= sweepBudget {
			break
		}
	}
	if republished > 0 {
		slog.Warn("republished events that a service had read past and lacked", "shard", shard.Index, "events", republished)
	}
	return nil
}

func (s *Sweep) noteSwept(ctx context.Context, shard store.Shard, windows []window, upTo event.Time) error {
	return s.DB.Write(ctx, shard, func(tx *store.Tx) {
		for _, w := range windows {
			tx.SetField(shard.Swept(), w.service.Service, strconv.FormatInt(int64(max(w.from, min(w.to, upTo))), 10))
		}
	})
}

// lostIn returns the orders' events that some service should have and has not.
func (s *Sweep) lostIn(ctx context.Context, orderIDs []string, windows []window) ([]event.Event, error) {
	services := make([]*inbox.Store, len(windows))
	for i, w := range windows {
		services[i] = w.service
	}
	return s.lost(ctx, orderIDs, services, func(i int, record *inbox.Record, e event.Event) bool {
		_, has := record.Has(e.Seq)
		return !has && e.Time <= windows[i].to
	})
}
