package inbox

import (
	"cmp"
	"errors"
	"slices"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/service"
	"orderflow/internal/store"
)

// Deliver hands messages to the service as if they had come from the broker. A
// replica handles them; those that it has had are passed over.
func (s *Store) Deliver(messages []event.Message) error {
	arrivals, orderIDs := s.arriveAll(messages)
	return cmp.Or(s.update(orderIDs, func(i int, e edit) { e.deliver(&arrivals[i]) })...)
}

func (e edit) deliver(a *arrival) {
	e.admit(a)
	e.wake()
}

// Fate is what would become of a message.
type Fate string

// A blocked message would wait, and an unreadable one would be a dead letter.
const (
	WouldApply Fate = "apply"
	Duplicate  Fate = "duplicate"
	Blocked    Fate = "blocked"
	Unreadable Fate = "unreadable"
)

// Rehearsal runs a service on records in memory. It makes no calls and writes nothing.
type Rehearsal struct {
	in *Inbox
}

// Rehearse returns a rehearsal of the rules.
func (s *Store) Rehearse(rules service.Service, cfg *config.Config) Rehearsal {
	return Rehearsal{New(s, Options{Rules: rules, Consumer: cfg.Consumer, IgnoreTypes: cfg.Services[s.Service].IgnoreTypes})}
}

// Play gives a record a message. It reports whether the message was new to it.
func (r Rehearsal) Play(record *Record, m event.Message) (fate Fate, isNew bool) {
	a := r.in.arrive(m)
	t := turn{Inbox: r.in, edit: edit{Record: record, orderID: a.orderID(), tx: &store.Tx{Now: 1}}}
	before := record.edits
	if t.admit(&a) != nil || errors.Is(a.err, event.ErrOtherEnv) {
		return Unreadable, false
	}
	if isNew = record.edits > before; isNew && !record.Hold.concernsFirst() {
		t.advance()
	}
	switch key := a.event.Key(); {
	case slices.ContainsFunc(record.Waiting, func(w Waiting) bool { return w.Key == key }):
		return Blocked, isNew
	case isNew:
		return WouldApply, true
	default:
		return Duplicate, false
	}
}

// First returns what the first waiting event would do if it ran now.
func (r Rehearsal) First(record Record) (service.Outcome, error) {
	e, err := r.in.read(&record.Waiting[0])
	if err == nil && !e.Known() {
		err = errors.New("this build does not know the event")
	}
	if err != nil {
		return service.Outcome{}, err
	}
	return r.in.Rules.Handle(record.State, e.Event)
}
