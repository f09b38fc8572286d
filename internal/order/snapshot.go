package order

import (
	"slices"

	"orderflow/internal/event"
)

// AsOf returns the order as it was just after e. The history must hold every
// event before e, and what it holds from e on makes no difference.
func (o *Order) AsOf(e event.Event) event.Snapshot {
	then := Order{History: append(slices.Clone(o.History[:e.Seq-1]), e), Checkpoint: o.Checkpoint}
	for i := range then.History {
		then.State.Apply(&then.History[i])
		if o.Checkpoint != nil && o.Checkpoint.Events == i+1 {
			then.State.Unshipped = slices.Clone(o.Checkpoint.Unshipped)
		}
	}
	return then.Snapshot()
}

// Snapshot returns the order as it is now.
func (o *Order) Snapshot() event.Snapshot {
	s := event.Snapshot{Status: string(o.State.Status), Items: o.Items(), Unshipped: o.State.ToShip(), Refunded: o.State.Refunded}
	if s.Items == nil && !o.State.Itemized && o.Checkpoint == nil {
		s.Items = []event.Item{} // there are none, as opposed to none on record
	}
	for i := range o.History {
		switch e := &o.History[i]; {
		case e.Type == event.OrderCreated:
			s.Metadata = e.Data.Metadata
		case e.Own():
			if s.Events == nil {
				s.Events = map[event.Type]event.OwnEvent{}
			}
			s.Events[e.Type] = event.OwnEvent{Type: e.Type, Ref: e.Data.Ref, Sequence: i + 1, OccurredAt: e.Data.OccurredAt, Metadata: e.Data.Metadata}
		}
	}
	return s
}
