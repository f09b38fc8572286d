package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/intake"
	"orderflow/internal/order"
)

// Dead is the state of a dead letter, beside the reasons that hold an order.
const Dead inbox.Reason = "dead"

// States lists what a Filter can ask for.
var States = append(slices.Clone(inbox.Stuck), Dead)

// Filter picks held orders and dead letters. An empty field fits all.
type Filter struct {
	// ID is an order's, a dead letter's or a held command's.
	ID, Service string
	// Cause is any part of the cause.
	Cause string
	// State defaults to what needs an operator: parked orders and dead letters.
	State inbox.Reason
	// AnyState changes that default to all States.
	AnyState bool
}

func (f Filter) wants(state inbox.Reason) bool {
	if f.State != "" {
		return state == f.State
	}
	return state == inbox.Parked || state == Dead || f.AnyState && slices.Contains(States, state)
}

func (f Filter) fits(cause string) bool {
	return strings.Contains(strings.ToLower(cause), strings.ToLower(f.Cause))
}

// Case is an order that one service holds, or one of its dead letters. In the intake it
// is a command that waits, whose state is early, or a dead one: rejected, or overflowed.
type Case struct {
	Service  string       `json:"service"`
	OrderID  string       `json:"orderId,omitempty"`
	LetterID string       `json:"deadLetterId,omitempty"`
	State    inbox.Reason `json:"state"`
	Since    event.Time   `json:"since"`
	Cause    string       `json:"cause"`
	Detail   string       `json:"detail,omitempty"`
	Attempts int          `json:"attempts"`
	// Messages are what waits. The first is the one that holds the others.
	Messages []Message `json:"messages"`
	// Result says what a retry or a skip did.
	Result string `json:"result,omitempty"`

	held   inbox.Held
	letter inbox.Buried
	offer  *order.Offer
	span   *intake.Span
}

// Message is a waiting message, with its bytes as text if they are that.
type Message struct {
	EventID  event.ID       `json:"eventId,omitempty"`
	Sequence int            `json:"sequence,omitzero"`
	Tag      string         `json:"tag"`
	Position event.Position `json:"position"`
	Body     string         `json:"body"`
	Binary   []byte         `json:"bodyBase64,omitempty"`
}

func messageOf(w inbox.Waiting) Message {
	m := Message{EventID: w.EventID, Sequence: w.Seq, Tag: w.Message.Tag, Position: w.Message.Position}
	if utf8.Valid(w.Message.Body) {
		m.Body = string(w.Message.Body)
	} else {
		m.Binary = w.Message.Body
	}
	return m
}

func heldCase(service string, held inbox.Held) Case {
	h := held.Record.Hold
	c := Case{Service: service, OrderID: held.OrderID, State: h.Reason, Since: h.Since, Cause: h.Cause, Detail: h.Detail, Attempts: h.Failures, held: held}
	for _, w := range held.Record.Waiting {
		c.Messages = append(c.Messages, messageOf(w))
	}
	return c
}

func deadCase(service string, letter inbox.Buried) Case {
	return Case{
		Service: service, OrderID: letter.Message.Key, LetterID: letter.ID(), State: Dead, Since: letter.Time, Cause: letter.Cause,
		Messages: []Message{messageOf(inbox.Waiting{Message: letter.Message})}, letter: letter,
	}
}

// ErrEnough ends a walk over cases early, and is not passed on.
var ErrEnough = errors.New("enough cases")

// Cases hands the matching cases to visit, a page of one service at a time.
func (d *Deployment) Cases(ctx context.Context, f Filter, visit func([]Case) error) error {
	if f.State != "" && !slices.Contains(States, f.State) {
		return fmt.Errorf("the state must be one of %v", States)
	}
	services, withIntake, err := d.pickHolders(f.Service)
	if withIntake {
		err = d.intakeCases(ctx, f, visit)
	}
	for _, service := range services {
		if err == nil {
			err = heldCases(ctx, service, f, visit)
		}
		if err == nil && f.wants(Dead) {
			err = deadCases(ctx, service, f, visit)
		}
	}
	if errors.Is(err, ErrEnough) {
		return nil
	}
	return err
}

// Finds reports whether any case matches.
func (d *Deployment) Finds(ctx context.Context, f Filter) (found bool, err error) {
	err = d.Cases(ctx, f, func([]Case) error { found = true; return ErrEnough })
	return found, err
}

func heldCases(ctx context.Context, service *inbox.Store, f Filter, visit func([]Case) error) error {
	offer := func(page []inbox.Held) error {
		var cases []Case
		for _, held := range page {
			if h := held.Record.Hold; f.wants(h.Reason) && f.fits(h.Cause+" "+h.Detail) {
				cases = append(cases, heldCase(service.Service, held))
			}
		}
		if len(cases) == 0 {
			return nil
		}
		return visit(cases)
	}
	if f.ID != "" {
		records, err := service.Records(ctx, f.ID)
		if err != nil {
			return err
		}
		return offer([]inbox.Held{{OrderID: f.ID, Record: records[0]}})
	}
	for _, reason := range inbox.Stuck {
		if !f.wants(reason) {
			continue
		}
		for page, err := range service.Held(ctx, reason) {
			if err == nil {
				err = offer(page)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func deadCases(ctx context.Context, service *inbox.Store, f Filter, visit func([]Case) error) error {
	for letter, err := range service.DeadLetters(ctx, f.ID) {
		if err == nil && f.fits(letter.Cause) {
			err = visit([]Case{deadCase(service.Service, letter)})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Knows reports whether the producer or any service has heard of an order.
func (d *Deployment) Knows(ctx context.Context, orderID string) (bool, error) {
	orders, err := d.orders.Get(ctx, orderID)
	if err != nil || !orders[0].Empty() {
		return err == nil, err
	}
	for _, service := range d.services {
		records, err := service.Records(ctx, orderID)
		if err != nil || len(records[0].Receipts)+len(records[0].Waiting) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}
