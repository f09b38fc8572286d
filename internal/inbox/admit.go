package inbox

import (
	"cmp"
	"errors"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// arrival is a message, and what could be read from it.
type arrival struct {
	message event.Message
	event   event.Received
	err     error
}

func (s *Store) arrive(m event.Message) arrival {
	e, err := s.decoder.Decode(m)
	return arrival{m, e, err}
}

func (s *Store) arriveAll(messages []event.Message) (arrivals []arrival, orderIDs []string) {
	arrivals, orderIDs = make([]arrival, len(messages)), make([]string, len(messages))
	for i, m := range messages {
		arrivals[i] = s.arrive(m)
		orderIDs[i] = arrivals[i].orderID()
	}
	return arrivals, orderIDs
}

// orderID falls back on the key, so that a dead letter lies with its order.
func (a *arrival) orderID() string { return cmp.Or(a.event.Data.OrderID, a.message.Key) }

// read returns a waiting event, completed from the order's state if it is in the plain form.
func (s *Store) read(w *Waiting, state *order.State) (e event.Received, err error) {
	if w.decoded == nil {
		a := s.arrive(w.Message)
		if a.err != nil {
			return a.event, a.err
		}
		w.decoded = &a.event
	}
	if e = *w.decoded; e.Plain != nil && e.Known() {
		e.Data, err = state.Complete(e)
	}
	return e, err
}

// admit puts a new event among those that wait, and disposes of anything else.
// It returns the dead letter, if it made one.
func (e edit) admit(a *arrival) *DeadLetter {
	if errors.Is(a.err, event.ErrOtherEnv) {
		e.count(statOtherEnv, 1)
		return nil
	}
	if a.err != nil {
		return e.bury(a.message, a.err)
	}
	in := &a.event
	switch seen, err := e.seen(in); {
	case err != nil:
		return e.bury(a.message, err)
	case seen:
		e.count(statDuplicates, 1)
	default:
		e.reopen()
		e.Waiting = append(e.Waiting, Waiting{EventID: in.ID, Seq: in.Seq, Key: in.Key(), Message: a.message, decoded: in})
		if e.edits++; in.Plain != nil {
			e.tx.SetField(e.tx.Shard.Aliases(), string(in.ID), e.orderID)
		} else {
			e.tx.Digest(e.keys.Arrived(), &in.Event)
		}
	}
	return nil
}

// seen reports whether the event is a duplicate. It is an error if it clashes
// with another one and may not be.
func (r *Record) seen(in *event.Received) (bool, error) {
	if in.Plain == nil {
		id, has := r.Has(in.Seq)
		if id != "" && id != in.ID {
			return false, errors.New("another event of this order has the same sequence number")
		}
		return has, nil
	}
	// Some senders give all of an order's events one id, so an id counts only
	// together with the step that it names.
	key, sameID := in.Key(), false
	for id, other := range r.events {
		if other == key && id == in.ID {
			return true, nil
		}
		sameID = sameID || other.Type == key.Type && id == in.ID
	}
	if sameID && in.Plain.Unnamed {
		return false, errors.New("it has the eventId of an earlier message but other content, and no packageId or refundId")
	}
	sameKey := in.Known() && (r.over(key) || slices.ContainsFunc(r.Waiting, func(w Waiting) bool { return w.Key == key }))
	if sameKey && in.Plain.Ambiguous {
		return false, errors.New("it looks like an earlier message, and has no eventId, packageId or refundId to tell whether it is a duplicate")
	}
	return sameKey, nil
}

// events yields the id and key of each event that has reached the service.
func (r *Record) events(yield func(event.ID, event.Key) bool) {
	for _, receipt := range r.Receipts {
		if !yield(receipt.EventID, receipt.Key) {
			return
		}
	}
	for _, w := range r.Waiting {
		if !yield(w.EventID, w.Key) {
			return
		}
	}
}
