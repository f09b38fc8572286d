package ops

import (
	"context"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
)

// lost holds each event of the orders against each service's record. It returns,
// once and in sequence, those that any of the services has lost. A trimmed event
// counts only where later ones wait.
func (d *Deployment) lost(ctx context.Context, orderIDs []string, services []*inbox.Store,
	hasLost func(service int, record *inbox.Record, e event.Event) bool,
) ([]event.Event, error) {
	orders, err := d.orders.Get(ctx, orderIDs...)
	if err != nil {
		return nil, err
	}
	records, err := recordsOf(ctx, services, orderIDs...)
	if err != nil {
		return nil, err
	}
	var lost []event.Event
	for o := range orders {
		for _, e := range orders[o].Deliverable() {
			needed := false
			for s := range services {
				if record := &records[s][o]; e.Seq > orders[o].Trimmed || len(record.Waiting) > 0 {
					needed = hasLost(s, record, e) || needed
				}
			}
			if needed {
				lost = append(lost, e)
			}
		}
	}
	return lost, nil
}
