package setup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/intake"
	"orderflow/internal/mq"
	"orderflow/internal/order"
	"orderflow/internal/outbox"
	"orderflow/internal/service/notification"
	"orderflow/internal/service/warehouse"
	"orderflow/internal/store"
)

// In stored format 1 each service read the plain form for itself, and no history had those
// steps. This file puts them into the history, and numbers the services' records to match.

// These outcomes of format 1 are for a numbered event whose step had come in the plain form
// before, and for a plain-form step that was skipped while the order did not allow it.
const format1Repeated, format1Dismissed = inbox.Outcome(5), inbox.Outcome(6)

func (r *format1Record) hasPlainForm() bool {
	return slices.ContainsFunc(r.Receipts, func(receipt inbox.Receipt) bool { return receipt.Seq == 0 }) ||
		slices.ContainsFunc(r.Waiting, func(w inbox.Waiting) bool { return w.Seq == 0 })
}

// adoptPlainForm gives the orders the steps that any service has taken in the plain
// form. It hands the intake the other messages that wait in these records.
func (m *migration) adoptPlainForm(ctx context.Context, shard store.Shard, allIDs []string, records []format1Record) error {
	var ids []string
	var waiting [][]inbox.Waiting
	for i := range records {
		if records[i].hasPlainForm() {
			ids, waiting = append(ids, allIDs[i]), append(waiting, records[i].Waiting)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	orders, err := m.extendHistories(ctx, shard, ids)
	if err != nil {
		return err
	}
	var left []event.Message
	for i := range orders {
		places := placesByKey(&orders[i])
		for _, w := range waiting[i] {
			if _, taken := places[w.Key]; w.Seq == 0 && !taken {
				left = append(left, w.Message)
			}
		}
	}
	err = intake.New(m.cfg, m.db, m.admin, m.orders).SubmitAll(ctx, left)
	if err != nil {
		return fmt.Errorf("migrate the plain-form messages that wait: %w", err)
	}
	return nil
}

func placesByKey(o *order.Order) map[event.Key]int {
	places := make(map[event.Key]int, len(o.History))
	for i := range o.History {
		places[o.History[i].Key()] = i
	}
	return places
}

// extendHistories returns the orders as they then are.
func (m *migration) extendHistories(ctx context.Context, shard store.Shard, ids []string) ([]order.Order, error) {
	orders, err := m.readOrders(ctx, shard, ids)
	if err != nil {
		return nil, err
	}
	views := make([][]view, len(ids))
	for _, service := range m.services {
		records, err := m.oldRecords(ctx, service, shard, ids)
		if err != nil {
			return nil, err
		}
		settings, listed := m.cfg.Services[service]
		for i := range records {
			views[i] = append(views[i], view{
				format1Record: &records[i], active: !listed || settings.Enabled,
				hasTask: m.isBuiltIn(service, warehouse.Name), hasFeed: service == notification.Name,
			})
		}
	}
	var extensions []outbox.Extension
	for i := range orders {
		o, from := &orders[i], len(orders[i].History)
		steps := gatherSteps(o, views[i])
		for _, s := range steps {
			if err := m.readDetails(ctx, o, s, steps, views[i]); err != nil {
				return nil, err
			}
		}
		appendSteps(o, steps, views[i])
		if len(o.History) > from {
			extensions = append(extensions, outbox.Extension{Order: *o, From: from})
		}
	}
	err = m.orders.Extend(extensions)
	if errors.Is(err, store.ErrDamaged) {
		slog.Warn("left a damaged order without its plain-form steps", "error", err)
		return m.readOrders(ctx, shard, ids)
	}
	return orders, err
}

// readDetails reads a step's message, where the records do not tell enough.
func (m *migration) readDetails(ctx context.Context, o *order.Order, s *step, all []*step, views []view) error {
	if !m.cfg.PlainForm.Enabled {
		if s.message != nil {
			return fmt.Errorf("migrate the plain-form messages that wait: %w", intake.ErrOff)
		}
		return nil
	}
	if s.message == nil && s.needsMessage(all, views) {
		if err := m.findMessage(ctx, o.ID, s); err != nil {
			return err
		}
	}
	if s.message == nil {
		return nil
	}
	mapper, err := m.cfg.Mapper()
	if err == nil {
		s.report, _ = mapper.ReadAsFormat1(*s.message) // without one, the records serve
	}
	return err
}

// findMessage looks for a step's message on the broker. A position names no topic.
func (m *migration) findMessage(ctx context.Context, orderID string, s *step) error {
	if err := m.lookUpQueues(ctx); err != nil {
		return err
	}
	mapper, err := m.cfg.Mapper()
	if err != nil {
		return err
	}
	for _, queue := range m.queues {
		if queue.Broker != s.position.Broker || queue.ID != s.position.Queue {
			continue
		}
		found, err := m.admin.Read(ctx, mq.ToolsGroup, queue, s.position.Offset, 1)
		if err != nil {
			return err
		}
		for _, message := range found {
			report, err := mapper.ReadAsFormat1(message)
			if err == nil && message.Position == s.position && report.Command.OrderID() == orderID && report.Command.Event.Type == s.key.Type {
				s.message = &message
			}
		}
	}
	return nil
}

func (m *migration) lookUpQueues(ctx context.Context) error {
	if m.queues != nil {
		return nil
	}
	// Once a broker has registered, a topic without a route is gone, and not just away.
	if _, err := m.admin.Brokers(ctx); err != nil {
		return err
	}
	for _, topic := range m.cfg.ForeignTopics(m.db.Layout().Topic()) {
		route, err := m.admin.Route(ctx, topic)
		if err != nil && !errors.Is(err, mq.ErrNoRoute) {
			return err
		}
		m.queues = append(m.queues, route...)
	}
	return nil
}

// renumber returns a service's record with each plain-form step as the event of the
// history that has its key. The service so passes over what it has had, and gets the rest.
func renumber(old *format1Record, o *order.Order, service string, tx *store.Tx) (inbox.Record, error) {
	if o.Empty() && len(old.Receipts) > 0 { // the order is damaged, and the record is all that is left of it
		return old.Record, nil
	}
	record, places := inbox.Record{Cursor: old.Cursor, State: old.State}, placesByKey(o)
	// arrive counts an event as having reached the service, unless it has as a numbered one.
	arrive := func(place int) event.Event {
		e := o.Event(place)
		if _, has := old.Has(e.Seq); !has {
			tx.Digest(tx.Shard.Inbox(service).Arrived(), &e)
		}
		return e
	}
	for _, receipt := range old.Receipts {
		place, known := places[receipt.Key]
		switch {
		case receipt.Outcome == format1Repeated || receipt.Outcome == format1Dismissed:
		case receipt.Seq != 0:
			record.AddReceipt(receipt)
		case known && record.Receipt(place+1).Seq == 0:
			e := arrive(place)
			receipt.EventID, receipt.Seq = e.ID, e.Seq
			record.AddReceipt(receipt)
		}
	}
	for i, w := range old.Waiting {
		place, known := places[w.Key]
		seq := w.Seq
		if seq == 0 && known {
			seq = place + 1
		}
		if _, has := record.Has(seq); has { // also where seq is 0: the intake has that message now
			continue
		}
		if w.Seq == 0 {
			e := arrive(place)
			message, err := event.Encode(e, o.Env)
			if err != nil {
				return record, err
			}
			message.Position, message.Stored = w.Message.Position, w.Message.Stored
			w = inbox.Waiting{EventID: e.ID, Seq: e.Seq, Key: w.Key, Message: message}
		}
		record.Waiting = append(record.Waiting, w)
		if i == 0 {
			record.Hold = old.Hold
		}
	}
	inbox.Reindex(tx, service, o.ID, &old.Record, &record)
	return record, nil
}
