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
	e, err := event.Decode(m, s.db.Env)
	return arrival{m, e, err}
}

// orderID falls back on the key, so that a dead letter lies with its order.
func (a *arrival) orderID() string { return cmp.Or(a.event.Data.OrderID, a.message.Key) }

func (s *Store) read(w *Waiting) (event.Received, error) {
	if w.decoded != nil {
		return *w.decoded, nil
	}
	a := s.arrive(w.Message)
	return a.event, a.err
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
	if err := e.conflict(in); err != nil {
		return e.bury(a.message, err)
	}
	if _, seen := e.Has(in.Seq); seen {
		e.count(statDuplicates, 1)
		return nil
	}
	place, _ := slices.BinarySearchFunc(e.Waiting, in.Seq, func(w Waiting, seq int) int { return w.Seq - seq })
	e.Waiting = slices.Insert(e.Waiting, place, Waiting{EventID: in.ID, Seq: in.Seq, Message: a.message, decoded: in})
	return nil
}

func (r *Record) conflict(in *event.Received) error {
	if id, _ := r.Has(in.Seq); id != "" && id != in.ID {
		return errors.New("another event of this order has the same sequence number")
	}
	return nil
}
