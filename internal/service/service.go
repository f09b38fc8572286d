// Package service is what a business service is written against. A service
// says how an event changes its state for one order; the inbox sees to it that
// each event arrives once and in order.
package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"orderflow/internal/event"
)

// Rules define a service whose state for one order is an S. The state is
// stored as CBOR, so only its exported fields last.
type Rules[S any] struct {
	// Handle updates the state and lists the effects. It may run several times
	// for one event, of which one run counts, so it must do nothing else.
	Handle func(state *S, e event.Event, do *Effects) error

	// Totals lists what an order in this state adds to the service's totals.
	// Totals follow from the state, so that no event can unbalance them.
	Totals func(state *S, add Adder)

	// OwnCalls leaves calls to Handle. Otherwise a service that has a webhook
	// forwards every event to it.
	OwnCalls bool
}

// Total names a sum over many orders, such as the balance of one user.
type Total struct {
	// Name is a word of the service's own, without a colon.
	Name string `json:"name"`
	Of   string `json:"of"`
}

// Adder adds n to a total.
type Adder func(total Total, n int64)

// Effects are what an event causes beyond the state. They are stored with the
// state, exactly once.
type Effects struct {
	Messages []Message
	// Call holds the fields that the webhook gets beside the event's own. It is
	// nil if there is no call.
	Call map[string]string
}

// Message is an in-app message.
type Message struct {
	UserID, Text string
}

// Tell posts an in-app message.
func (e *Effects) Tell(userID, text string) { e.Messages = append(e.Messages, Message{userID, text}) }

// CallWebhook sends the event, with the fields added to its data, to the
// service's webhook if it has one. Nothing is stored until the call succeeds.
func (e *Effects) CallWebhook(fields map[string]string) { e.Call = fields }

// Change is what one event adds to a total.
type Change struct {
	Total Total `json:"total"`
	By    int64 `json:"by"`
}

// Outcome is everything that follows from one event.
type Outcome struct {
	Effects

	State   []byte
	Changes []Change
}

// Service runs some Rules on stored state.
type Service interface {
	// Handle runs one event. It turns a panic into an error.
	Handle(state []byte, e event.Event) (Outcome, error)
	// Totals lists what an order in a stored state adds to the totals.
	Totals(state []byte) ([]Change, error)
}

// New returns the service that follows the rules.
func New[S any](rules Rules[S]) Service { return typed[S]{rules} }

// Forwarder returns a service that does nothing but call its webhook.
func Forwarder() Service {
	return New(Rules[struct{}]{Handle: func(*struct{}, event.Event, *Effects) error { return nil }})
}

type typed[S any] struct{ rules Rules[S] }

func (t typed[S]) Handle(stored []byte, e event.Event) (out Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the handler panicked: %v", cause)
		}
	}()
	state, err := State[S](stored)
	if err != nil {
		return out, err
	}
	if !t.rules.OwnCalls {
		out.CallWebhook(map[string]string{})
	}
	before := t.shares(&state)
	if err := t.rules.Handle(&state, e, &out.Effects); err != nil {
		return out, err
	}
	out.Changes = difference(before, t.shares(&state))
	out.State, err = cbor.Marshal(&state)
	return out, err
}

func (t typed[S]) Totals(stored []byte) ([]Change, error) {
	state, err := State[S](stored)
	return difference(nil, t.shares(&state)), err
}

func (t typed[S]) shares(state *S) (shares []Change) {
	if t.rules.Totals != nil {
		t.rules.Totals(state, func(total Total, n int64) { shares = append(shares, Change{total, n}) })
	}
	return shares
}

// difference returns what turns some shares into others, reusing the second. Most
// shares keep their places, so an event costs only the totals that it moves.
func difference(before, after []Change) []Change {
	for i, was := range before {
		if i < len(after) && after[i].Total == was.Total {
			after[i].By -= was.By
		} else {
			after = append(after, Change{was.Total, -was.By})
		}
	}
	return slices.DeleteFunc(after, func(c Change) bool { return c.By == 0 })
}

// State decodes a stored state. Before an order's first event it is the zero S.
func State[S any](stored []byte) (state S, err error) {
	if len(stored) > 0 {
		err = cbor.Unmarshal(stored, &state)
	}
	return state, err
}

// Reader reads what a service has stored.
type Reader interface {
	State(ctx context.Context, orderID string) ([]byte, error)
	Totals(ctx context.Context, totals ...Total) ([]int64, error)
	AllTotals(ctx context.Context) (map[Total]int64, error)
}
