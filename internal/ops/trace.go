package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/intake"
	"orderflow/internal/naming"
	"orderflow/internal/order"
)

// ErrUnknownOrder is the answer for an id that nothing has heard of.
var ErrUnknownOrder = errors.New("no order or event has this id")

// Pending is the outcome of an event that has not reached a service.
const Pending = "pending"

// Trace is an order's whole story.
type Trace struct {
	OrderID   string       `json:"orderId"`
	Status    order.Status `json:"status"`
	UserID    string       `json:"userId"`
	PayAmount int64        `json:"payAmount"`
	Currency  string       `json:"currency"`
	// Foreign marks an order that has had messages from the shop's own producers.
	Foreign bool `json:"foreign"`
	// Trimmed counts the first events, which retention has cut down.
	Trimmed int `json:"trimmed,omitzero"`
	// Skipped counts the shop's own messages that an operator has given up.
	Skipped int          `json:"skipped,omitzero"`
	Events  []TraceEvent `json:"events"`
	// Held holds the order where a service holds it, and its dead letters.
	Held []Case `json:"held"`

	Done bool `json:"done"`
	// Verdict is one sentence. It ends in Command, if there is one that helps.
	Verdict string `json:"verdict"`
	Command string `json:"command,omitempty"`
}

// TraceEvent is the way of one event.
type TraceEvent struct {
	EventID  event.ID   `json:"eventId"`
	Type     event.Type `json:"type"`
	Ref      string     `json:"ref,omitempty"` // the id of a package, a refund or the like
	Sequence int        `json:"sequence,omitzero"`
	Accepted event.Time `json:"accepted,omitzero"`
	// Message is nil while nothing is known of the event on a broker.
	Message *TraceMessage `json:"message,omitempty"`
	// Steps has one entry for each service, in the order of Deployment.Services.
	Steps []Step `json:"services"`
}

// TraceMessage is an event on a broker. ID and Stored are empty if the broker no longer has it.
type TraceMessage struct {
	event.Position

	ID     string     `json:"messageId,omitempty"`
	Stored event.Time `json:"stored,omitzero"`
}

// Step is an event in one service.
type Step struct {
	Service string `json:"service"`
	// Outcome is that of a receipt, the reason for a hold, "waiting" behind a held event, or Pending.
	Outcome   string     `json:"outcome"`
	Over      bool       `json:"over"`
	Time      event.Time `json:"time,omitzero"`
	Replica   string     `json:"replica,omitempty"`
	Attempts  int        `json:"attempts"`
	Cause     string     `json:"cause,omitempty"`
	WebhookID string     `json:"webhookId,omitempty"`
}

// Trace tells the story of an order, given its id or that of one of its events.
// It works without the brokers, less the message ids.
func (d *Deployment) Trace(ctx context.Context, id string) (*Trace, error) {
	queues, brokerErr := d.queues(ctx)
	t, err := d.traceOrder(ctx, intake.OrderOf(id), queues)
	if errors.Is(err, ErrUnknownOrder) {
		var orderID string
		if orderID, err = d.orderOfEvent(ctx, id, queues); err == nil {
			t, err = d.traceOrder(ctx, orderID, queues)
		}
	}
	if err != nil {
		return nil, err
	}
	return t, d.judge(ctx, t, brokerErr)
}

func (d *Deployment) orderOfEvent(ctx context.Context, id string, queues []naming.Queue) (string, error) {
	for _, shard := range d.DB.Shards {
		if orderID, err := d.DB.HGet(ctx, shard.Aliases(), id).Result(); !errors.Is(err, redis.Nil) {
			return orderID, err
		}
	}
	for _, m := range d.find(ctx, queues, id) {
		if e, err := d.decoder.Decode(m); err == nil {
			return e.Data.OrderID, nil
		}
	}
	if spans, _ := d.intake.SpanCount(ctx); spans > 0 { // it only adds to the answer
		return "", fmt.Errorf("%w: %q, unless its messages are among those that the intake had no room for", ErrUnknownOrder, id)
	}
	return "", fmt.Errorf("%w: %q", ErrUnknownOrder, id)
}

// find asks each broker for a key, and does without those that do not answer.
func (d *Deployment) find(ctx context.Context, queues []naming.Queue, key string) (found []event.Message) {
	for _, q := range queues {
		if q.ID == 0 {
			messages, _ := d.admin.Find(ctx, q.Broker, q.Topic, key)
			found = append(found, messages...)
		}
	}
	slices.SortStableFunc(found, func(a, b event.Message) int {
		return cmp.Or(cmp.Compare(a.Stored, b.Stored), cmp.Compare(a.Position.Offset, b.Position.Offset))
	})
	return found
}

func (d *Deployment) traceOrder(ctx context.Context, id string, queues []naming.Queue) (*Trace, error) {
	// The services come first, so that the history is not behind them.
	records, err := recordsOf(ctx, d.services, id)
	if err != nil {
		return nil, err
	}
	orders, err := d.orders.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	t := &Trace{OrderID: id, Foreign: len(orders[0].Held) > 0, Trimmed: orders[0].Trimmed, Skipped: len(orders[0].Skipped)}
	for _, e := range orders[0].Events() {
		d.entry(t, e.ID, e.Seq, e.Key()).Accepted = e.Time
		t.Foreign = t.Foreign || e.Source != nil
	}
	for i := range records {
		d.addRecord(t, i, records[i][0])
	}
	state := orders[0].State
	t.Status, t.UserID, t.PayAmount, t.Currency = state.Status, state.UserID, state.PayAmount, state.Currency
	d.addMessages(ctx, t, queues)
	err = d.Cases(ctx, Filter{ID: id, AnyState: true}, t.addHeld)
	if err == nil && len(t.Events)+len(t.Held)+t.Skipped == 0 {
		err = ErrUnknownOrder
	}
	return t, err
}

// addHeld leaves out the metadata, and the bodies of foreign messages. They are
// personal, and traces get pasted into tickets.
func (t *Trace) addHeld(cases []Case) error {
	for _, c := range cases {
		for i, m := range c.Messages {
			c.Messages[i].Body = string(event.WithoutMetadata([]byte(m.Body)))
			if c.inIntake() {
				c.Messages[i].Body, c.Messages[i].Binary = "", nil
			}
		}
		t.Held = append(t.Held, c)
	}
	return nil
}

// entry finds an event in the trace, or adds it.
func (d *Deployment) entry(t *Trace, id event.ID, seq int, key event.Key) *TraceEvent {
	for i := range t.Events {
		if e := &t.Events[i]; e.Sequence == seq {
			return e
		}
	}
	e := TraceEvent{EventID: id, Type: key.Type, Ref: key.Ref, Sequence: seq}
	for _, service := range d.services {
		e.Steps = append(e.Steps, Step{Service: service.Service, Outcome: Pending})
	}
	t.Events = append(t.Events, e)
	return &t.Events[len(t.Events)-1]
}

func (d *Deployment) addRecord(t *Trace, service int, record inbox.Record) {
	name := d.services[service].Service
	note := func(id event.ID, seq int, key event.Key, at event.Position, step Step) {
		e := d.entry(t, id, seq, key)
		if step.Service = name; step.Outcome == inbox.Called.String() || step.Attempts > 0 && !step.Over {
			step.WebhookID = inbox.CallID(d.DB.Env, name, t.OrderID, id, key)
		}
		if !e.Steps[service].Over {
			e.Steps[service] = step
		}
		if e.Message == nil && at.Broker != "" {
			e.Message = &TraceMessage{Position: at}
		}
	}
	for _, r := range record.Receipts {
		step := Step{Outcome: r.Outcome.String(), Over: true, Time: r.Time, Replica: r.Replica, Attempts: r.Failures}
		if r.Outcome != inbox.Skipped {
			step.Attempts++
		}
		note(r.EventID, r.Seq, r.Key, r.Position, step)
	}
	for i, w := range record.Waiting {
		step := Step{Outcome: "waiting"}
		if h := record.Hold; i == 0 {
			step = Step{Outcome: string(h.Reason), Time: h.Since, Attempts: h.Failures, Cause: h.Cause}
		}
		note(w.EventID, w.Seq, w.Key, w.Message.Position, step)
	}
	for i := range t.Events { // retention has removed the receipt
		if e := &t.Events[i]; e.Sequence <= record.Cursor && !e.Steps[service].Over {
			e.Steps[service] = Step{Service: name, Outcome: "handled", Over: true}
		}
	}
}

// addMessages adds what the brokers know: message ids, and events that no service has read yet.
func (d *Deployment) addMessages(ctx context.Context, t *Trace, queues []naming.Queue) {
	add := func(m event.Message) {
		if e, err := d.decoder.Decode(m); err == nil && e.Data.OrderID == t.OrderID {
			if entry := d.entry(t, e.ID, e.Seq, e.Key()); entry.Message == nil || entry.Message.ID == "" {
				entry.Message = &TraceMessage{m.Position, m.ID, m.Stored}
			}
		}
	}
	for _, m := range d.find(ctx, queues, t.OrderID) {
		add(m)
	}
	// The index gives only so many, and none for a sender that sets no key.
	for _, e := range t.Events {
		for _, q := range queues {
			if m := e.Message; m != nil && m.ID == "" && m.Broker == q.Broker && m.Queue == q.ID {
				messages, err := d.admin.Read(ctx, d.group(d.services[0].Service, q.Topic), q, m.Offset, 1)
				if err != nil {
					return
				}
				for _, message := range messages {
					add(message)
				}
			}
		}
	}
}
