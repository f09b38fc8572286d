package inbox

import (
	"cmp"
	"errors"
	"slices"

	"orderflow/internal/event"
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

// arriveAll leaves out the messages that belong to the intake.
func (s *Store) arriveAll(messages []event.Message) (arrivals []arrival, orderIDs []string) {
	arrivals, orderIDs = make([]arrival, 0, len(messages)), make([]string, 0, len(messages))
	for _, m := range messages {
		a := s.arrive(m)
		if a.err != nil && m.Foreign() && slices.Contains(s.db.Layout().IntakeTopics, m.Topic) {
			continue
		}
		arrivals, orderIDs = append(arrivals, a), append(orderIDs, a.orderID())
	}
	return arrivals, orderIDs
}

// orderID falls back on the key, so that a dead letter lies with its order.
func (a *arrival) orderID() string { return cmp.Or(a.event.Data.OrderID, a.message.Key) }

// read returns a waiting event.
func (s *Store) read(w *Waiting) (event.Received, error) {
	if w.decoded == nil {
		a := s.arrive(w.Message)
		if a.err != nil {
			return a.event, a.err
		}
		w.decoded = &a.event
	}
	return *w.decoded, nil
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
		e.Waiting = append(e.Waiting, Waiting{EventID: in.ID, Seq: in.Seq, Key: in.Key(), Message: a.message, decoded: in})
		e.edits++
		e.tx.Digest(e.keys.Arrived(), &in.Event)
	}
	return nil
}

// seen reports whether the event is a duplicate. It is an error if it clashes with another one.
func (r *Record) seen(in *event.Received) (bool, error) {
	id, has := r.Has(in.Seq)
	if id != "" && id != in.ID {
		return false, errors.New("another event of this order has the same sequence number")
	}
	return has, nil
}
