package setup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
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
	err = m.intake.SubmitAll(ctx, left)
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
		for i := range records {
			views[i] = append(views[i], view{
				format1Record: &records[i], active: !m.cfg.SwitchedOff(service),
				hasTask: m.isBuiltIn(service, warehouse.Name), hasFeed: service == notification.Name,
			})
		}
	}
	var extensions []outbox.Extension
	for i := range orders {
		o, from := &orders[i], len(orders[i].History)
		steps := gatherSteps(o, views[i])
		for _, s := range steps {
			if err := m.readDetails(ctx, o, s, views[i]); err != nil {
				return nil, err
			}
		}
		lacked := appendSteps(o, steps, views[i])
		if len(o.History) > from {
			extensions = append(extensions, outbox.Extension{Order: *o, From: from, Lacked: lacked})
		}
	}
	err = m.orders.Extend(extensions)
	if errors.Is(err, store.ErrDamaged) {
		slog.Warn("left a damaged order without its plain-form steps", "error", err)
		return m.readOrders(ctx, shard, ids)
	}
	return orders, err
}
