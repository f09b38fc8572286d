package api

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/order"
	"orderflow/internal/service/finance"
	"orderflow/internal/service/notification"
	"orderflow/internal/service/points"
	"orderflow/internal/service/warehouse"
	"orderflow/internal/web"
)

const (
	defaultPageSize = 50
	maxPageSize     = 500
)

func reader[T any](read func(*http.Request) (T, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		value, err := read(r)
		if err == nil {
			web.JSON(w, http.StatusOK, value)
		}
		return err
	}
}

// Order is the reply of GET /api/orders/{id}.
type Order struct {
	// Data is that of OrderCreated, as last amended.
	event.Data

	Status    order.Status  `json:"status"`
	Sequence  int           `json:"sequence"`
	Unshipped []event.Count `json:"unshipped"`
	Refunded  int64         `json:"refunded"`
	// PaymentDue marks payment on delivery that is still to come.
	PaymentDue bool `json:"paymentDue,omitzero"`
	// Owed is what the buyer has overpaid and not got back.
	Owed   int64   `json:"owed"`
	Events []Event `json:"events"`
}

// Event is one step in an order's history.
type Event struct {
	EventID  event.ID   `json:"eventId"`
	Type     event.Type `json:"type"`
	Sequence int        `json:"sequence"`
	Time     event.Time `json:"time"`
	Data     event.Data `json:"data"`
	// Unread holds the fields of a foreign message that were neither mapped nor forwarded.
	Unread event.Metadata `json:"unread,omitzero"`
}

func (s *server) order(r *http.Request) (Order, error) {
	found, err := s.orders.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return Order{}, err
	}
	o := found[0]
	if len(o.History) == 0 {
		return Order{}, order.ErrNotFound
	}
	reply := Order{
		Data: o.Event(0).Data, Status: o.State.Status, Sequence: len(o.History),
		Unshipped: o.State.ToShip(), Refunded: o.State.Refunded, PaymentDue: o.State.PaymentDue, Owed: o.Owed(),
	}
	reply.PayAmount, reply.Items, reply.PayBy = o.State.PayAmount, o.Items(), o.PayBy()
	for _, e := range o.Events() {
		step := Event{EventID: e.ID, Type: e.Type, Sequence: e.Seq, Time: e.Time, Data: e.Data}
		if e.Source != nil {
			step.Unread = e.Source.Unread
		}
		reply.Events = append(reply.Events, step)
	}
	return reply, nil
}

func (s *server) fulfilment(r *http.Request) (warehouse.Fulfilment, error) {
	task, err := warehouse.ReadFulfilment(r.Context(), inbox.NewStore(s.db, warehouse.Name), r.PathValue("id"))
	if err == nil && task.Status == "" {
		err = web.NewProblem(http.StatusNotFound, "the warehouse has no task for this order")
	}
	return task, err
}

func (s *server) points(r *http.Request) (points.Account, error) {
	if err := event.CheckID("userId", r.PathValue("id")); err != nil {
		return points.Account{}, err
	}
	return points.ReadAccount(r.Context(), inbox.NewStore(s.db, points.Name), r.PathValue("id"))
}

func (s *server) messages(r *http.Request) (inbox.Page, error) {
	if err := event.CheckID("userId", r.PathValue("id")); err != nil {
		return inbox.Page{}, err
	}
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPageSize)))
	if err != nil || limit < 1 || limit > maxPageSize {
		return inbox.Page{}, &event.FieldError{Field: "limit", Problem: fmt.Sprintf("must be from 1 to %d", maxPageSize)}
	}
	return inbox.NewStore(s.db, notification.Name).Messages(r.Context(), r.PathValue("id"), query.Get("cursor"), limit)
}

func (s *server) ledger(r *http.Request) (finance.Ledger, error) {
	return finance.ReadLedger(r.Context(), inbox.NewStore(s.db, finance.Name))
}
