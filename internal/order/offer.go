package order

import (
	"bytes"
	"slices"

	"orderflow/internal/event"
)

// Limits on what one order keeps of foreign messages.
const (
	// MaxHeld and MaxHeldBytes limit its offers that wait or were rejected.
	MaxHeld      = 100
	MaxHeldBytes = 1 << 20
	// MaxHeldBody is how much of a held message is kept. The broker has the rest.
	MaxHeldBody = 64 << 10
	// MaxUnread limits the bytes of unread fields in its history.
	MaxUnread = 1 << 20
)

// Fate is what has become of an offer.
type Fate string

// An order holds the offers that wait or were rejected.
const (
	Accepted  Fate = "accepted"
	Duplicate Fate = "duplicate"
	Ignored   Fate = "ignored"
	Waiting   Fate = "waiting"
	Rejected  Fate = "rejected"
	// Overflowed is for one that should be held, and has no room. Its source must keep it.
	Overflowed Fate = "overflowed"
)

// Offer is a foreign message, as far as it concerns one order.
type Offer struct {
	// OrderID is empty if the message names no order.
	OrderID     string            `cbor:"1,keyasint,omitempty"`
	Message     event.Message     `cbor:"2,keyasint"`
	Fingerprint event.Fingerprint `cbor:"3,keyasint"`
	// Report is nil if the offer is rejected.
	Report *Report `cbor:"4,keyasint,omitempty"`
	// Cause says why it waits or is rejected. It is the same for all messages with
	// one defect, and Detail has what differs.
	Cause  string `cbor:"5,keyasint,omitempty"`
	Detail string `cbor:"6,keyasint,omitempty"`

	// Since is when it came to be held, and Cut is set if only the start of its body is.
	Since event.Time `cbor:"7,keyasint,omitzero"`
	Cut   bool       `cbor:"8,keyasint,omitempty"`
}

// Fate returns the fate of an offer that is held.
func (f *Offer) Fate() Fate {
	if f.Report == nil {
		return Rejected
	}
	return Waiting
}

// Size returns about how many bytes it takes to hold the offer.
func (f *Offer) Size() int {
	const overhead, perItem = 300, event.MaxIDLength / 4
	size := overhead + len(f.keptBody()) + len(f.Message.Key) + len(f.Message.Tag) + len(f.Cause)
	if f.Report != nil {
		e := &f.Report.Command.Event
		size += overhead + e.Data.MetadataSize() + perItem*len(e.Data.Items) + unreadSize(e)
	}
	return size
}

// keptBody cuts a long body, if it is known where to read it again.
func (f *Offer) keptBody() []byte {
	if f.Message.Topic == "" {
		return f.Message.Body
	}
	return f.Message.Body[:min(len(f.Message.Body), MaxHeldBody)]
}

// Outcome is an offer's fate, and its event if it was accepted.
type Outcome struct {
	Offer Offer
	Fate  Fate
	Event event.Event
}

// Room says whether an offer may be held.
type Room uint8

// With LimitedRoom, an order's own limits apply.
const (
	NoRoom Room = iota
	LimitedRoom
	UnlimitedRoom
)

// Take settles an offer, and then the waiting ones that it frees. The first outcome is its own.
// An offer of a message that is held already takes its place, and so is a retry.
func (o *Order) Take(offer Offer, now event.Time, room Room) []Outcome {
	offer.Since = now
	if held, found := o.Drop(offer.Fingerprint); found {
		offer.Since, room = held.Since, UnlimitedRoom
	}
	outcome := o.settle(offer, now)
	switch outcome.Fate {
	case Accepted:
		return append([]Outcome{outcome}, o.Release(now)...)
	case Waiting, Rejected:
		outcome.Fate = o.hold(outcome.Offer, room)
	default:
	}
	return []Outcome{outcome}
}

// Holds returns the fate of a held offer, or "".
func (o *Order) Holds(fingerprint event.Fingerprint) Fate {
	for i := range o.Held {
		if o.Held[i].Fingerprint == fingerprint {
			return o.Held[i].Fate()
		}
	}
	return ""
}

// Drop removes a held offer.
func (o *Order) Drop(fingerprint event.Fingerprint) (held Offer, found bool) {
	i := slices.IndexFunc(o.Held, func(f Offer) bool { return f.Fingerprint == fingerprint })
	if i < 0 {
		return held, false
	}
	held = o.Held[i]
	o.Held = slices.Delete(o.Held, i, i+1)
	return held, true
}

// Release settles the waiting offers again, as must be done after each new event.
// It returns the outcomes of those that wait no longer.
func (o *Order) Release(now event.Time) (outcomes []Outcome) {
	var waiting []Offer
	for _, offer := range o.Held {
		if offer.Report != nil {
			waiting = append(waiting, offer)
		}
	}
	o.Held = slices.DeleteFunc(o.Held, func(f Offer) bool { return f.Report != nil })
	slices.SortStableFunc(waiting, func(a, b Offer) int { return a.Report.runsBefore(b.Report) })
	for i := 0; i < len(waiting); {
		outcome := o.settle(waiting[i], now)
		if outcome.Fate == Waiting {
			waiting[i] = outcome.Offer
			i++
			continue
		}
		waiting, outcomes = slices.Delete(waiting, i, i+1), append(outcomes, outcome)
		if outcome.Fate == Rejected {
			outcome.Offer.Since = now
			o.Held = append(o.Held, outcome.Offer)
		}
		if outcome.Fate == Accepted {
			i = 0
		}
	}
	o.Held = append(o.Held, waiting...)
	return outcomes
}

// settle records the offer's event if there is one, and otherwise notes why not.
func (o *Order) settle(offer Offer, now event.Time) Outcome {
	if slices.ContainsFunc(o.History, offer.made) {
		return Outcome{Offer: offer, Fate: Duplicate}
	}
	if slices.Contains(o.Skipped, offer.Fingerprint) {
		return Outcome{Offer: offer, Fate: Ignored}
	}
	if offer.Report == nil {
		return Outcome{Offer: offer, Fate: Rejected}
	}
	fate, e, cause := o.judge(offer.Report)
	if cause != nil {
		offer.Cause = cause.Error()
	}
	if fate == Rejected {
		offer.Report = nil
	}
	if fate != Accepted {
		return Outcome{Offer: offer, Fate: fate}
	}
	e.Time = now
	o.limitUnread(&e)
	o.Record(e)
	return Outcome{Offer: offer, Fate: Accepted, Event: e}
}

// made reports whether the offer's message is the one that made an event, however it is mapped now.
func (f *Offer) made(e event.Event) bool {
	return e.Source != nil && e.Source.Fingerprint == f.Fingerprint
}

// limitUnread drops unread fields that have no room. Nobody needs them, so they must not stop the order.
func (o *Order) limitUnread(e *event.Event) {
	size := unreadSize(e)
	for i := range o.History {
		size += unreadSize(&o.History[i])
	}
	if size > MaxUnread {
		e.Source = e.Source.WithoutUnread()
	}
}

func unreadSize(e *event.Event) int {
	if e.Source == nil {
		return 0
	}
	return len(e.Source.Unread)
}

// hold keeps an offer if it can, and returns its fate.
func (o *Order) hold(offer Offer, room Room) Fate {
	if slices.ContainsFunc(o.Held, offer.repeatsWaiting) {
		return Duplicate
	}
	size := offer.Size()
	for i := range o.Held {
		size += o.Held[i].Size()
	}
	if room == NoRoom || room == LimitedRoom && (len(o.Held) >= MaxHeld || size > MaxHeldBytes) {
		return Overflowed
	}
	kept := offer.keptBody()
	offer.Message.Body, offer.Cut = kept, len(kept) < len(offer.Message.Body)
	o.Held = append(o.Held, offer)
	return offer.Fate()
}

// repeatsWaiting reports whether the offer would be a duplicate once the other has run.
func (f *Offer) repeatsWaiting(other Offer) bool {
	return f.Report != nil && other.Report != nil && !f.Report.Anonymous &&
		f.Report.Command.Event.Key() == other.Report.Command.Event.Key() &&
		f.Report.Command.madeAt() >= other.Report.Command.madeAt() && bytes.Equal(f.Message.Body, other.Message.Body)
}
