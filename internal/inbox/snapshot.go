package inbox

import (
	"context"
	"errors"

	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/pace"
	"orderflow/internal/service"
	"orderflow/internal/store"
)

// OrderReader reads an order's history from the producers' store.
type OrderReader interface {
	Read(orderID string) (order.Order, error)
}

// errHistoryBehind is retried without limit, so the order goes on by itself once its history is whole.
var errHistoryBehind = &service.Failure{
	Kind: service.Unavailable,
	Err:  errors.New("the order's history lacks the events before this one; if Redis was restored, send the lost commands again"),
}

// snapshot returns the order as of a call's event. The history is as much of the
// order as the worker has seen, and is read again only if that is too little.
func (in *Inbox) snapshot(c *call, history *order.Order) (event.Snapshot, error) {
	e := c.event.Event
	if len(history.History) < e.Seq-1 {
		if err := in.readHistory(in.stopping, c.orderID, history); err != nil {
			return event.Snapshot{}, err
		}
	}
	switch {
	case len(history.History) < e.Seq-1:
		return event.Snapshot{}, errHistoryBehind
	case len(history.History) < e.Seq:
		history.Record(e) // the order's next call then needs no read
	}
	return history.AsOf(e), nil
}

// readHistory waits out a Redis outage, which is no fault of the order or its receiver.
func (in *Inbox) readHistory(ctx context.Context, orderID string, into *order.Order) error {
	return pace.Retry(ctx, func() (err error) {
		*into, err = in.Orders.Read(orderID)
		if errors.Is(err, store.ErrDamaged) {
			return pace.Final(&service.Failure{Kind: service.Permanent, Err: errors.New("the order's history is damaged"), Detail: err.Error()})
		}
		return err
	})
}
