package api

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"orderflow/internal/event"
	"orderflow/internal/naming"
	"orderflow/internal/order"
	"orderflow/internal/outbox"
	"orderflow/internal/web"
)

// Limits of POST /api/commands.
const (
	MaxCommands = 5000
	MaxBulkSize = 32 << 20
)

// Receipt answers a command that was accepted, now or earlier.
type Receipt struct {
	OrderID     string       `json:"orderId"`
	Status      order.Status `json:"status"`
	Sequence    int          `json:"sequence"`
	Duplicate   bool         `json:"duplicate"`
	Downstream  Stage        `json:"downstream"`
	Topic       string       `json:"topic"`
	Tag         event.Type   `json:"tag"`
	Key         string       `json:"key"`
	EventID     event.ID     `json:"eventId"`
	Destination string       `json:"destination"`
	Deliveries  []Delivery   `json:"deliveries"`
}

func (r *Receipt) code() int {
	if r.Duplicate {
		return http.StatusOK
	}
	return http.StatusAccepted
}

// Result answers one command of a list: with a receipt, or with why not.
type Result struct {
	Code int `json:"code"`
	*Receipt

	Title  string `json:"title,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Results is the reply of POST /api/commands.
type Results struct {
	Results []Result `json:"results"`
}

func failure(err error) Result {
	problem := ProblemOf(err)
	return Result{Code: problem.Status, Title: problem.Title, Detail: problem.Detail}
}

func (s *server) command(action order.Action) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		arrived := time.Now()
		body, err := readObject(w, r)
		if err != nil {
			return countUnreadable(action, err)
		}
		c, err := order.Parse(body, action, r.PathValue("id"))
		if err != nil {
			return countUnreadable(action, err)
		}
		results, err := s.submit(r, arrived, []order.Command{c})
		if err != nil {
			return err
		}
		if results[0].Receipt == nil {
			return web.NewProblem(results[0].Code, results[0].Detail)
		}
		web.JSON(w, results[0].Code, results[0].Receipt)
		return nil
	}
}

func (s *server) commands(w http.ResponseWriter, r *http.Request) error {
	arrived := time.Now()
	size := int64(MaxBulkSize)
	if r.ContentLength >= 0 {
		size = min(size, r.ContentLength)
	}
	if err := s.room.Acquire(r.Context(), size); err != nil {
		return web.NewProblem(http.StatusServiceUnavailable, "the producer is stopping")
	}
	defer s.room.Release(size)
	body, err := readBody(w, r, MaxBulkSize)
	if err != nil {
		return err
	}
	var results []Result
	var commands []order.Command
	var places []int // of the commands among the results
	for entry, err := range order.Entries(bytes.NewReader(body)) {
		if err != nil {
			return fmt.Errorf("line %d: %w", entry.Line, err)
		}
		if len(results) == MaxCommands {
			return web.NewProblem(http.StatusRequestEntityTooLarge, fmt.Sprintf("a request can hold at most %d commands", MaxCommands))
		}
		if c, err := order.Parse(entry.Text, "", ""); err != nil {
			results = append(results, failure(countUnreadable(c.Action, err)))
		} else {
			commands, places, results = append(commands, c), append(places, len(results)), append(results, Result{})
		}
	}
	submitted, err := s.submit(r, arrived, commands)
	if err != nil {
		return err
	}
	unavailable := 0
	for i, result := range submitted {
		if results[places[i]] = result; result.Code == http.StatusServiceUnavailable {
			unavailable++
		}
	}
	if unavailable > 0 && unavailable == len(submitted) {
		return web.NewProblem(http.StatusServiceUnavailable, submitted[0].Detail)
	}
	web.JSON(w, http.StatusOK, Results{results})
	return nil
}

// submit carries out the commands, and waits as long as the request asks.
func (s *server) submit(r *http.Request, arrived time.Time, commands []order.Command) ([]Result, error) {
	query := r.URL.Query()
	goal, err := parseWait(query)
	if err != nil {
		return nil, err
	}
	from := outbox.Origin{TraceParent: traceParent(r), Arrived: arrived}
	if query.Has("backfill") {
		if from.Backfill, err = strconv.ParseBool(query.Get("backfill")); err != nil {
			return nil, &event.FieldError{Field: "backfill", Problem: "must be true or false"}
		}
	}
	results := make([]Result, len(commands))
	receipts := make([]*Receipt, 0, len(commands))
	for i, outcome := range s.orders.Submit(commands, from) {
		if outcome.Err != nil {
			results[i] = failure(withRemedy(&commands[i], outcome.Err))
			continue
		}
		receipt := s.receipt(outcome)
		results[i], receipts = Result{Code: receipt.code(), Receipt: receipt}, append(receipts, receipt)
	}
	countCommands(commands, results)
	s.await(r.Context(), goal, receipts)
	return results, nil
}

// withRemedy says where the money of a payment can go that its order does not take.
func withRemedy(c *order.Command, err error) error {
	if conflict, ok := errors.AsType[*order.ConflictError](err); ok && conflict.Surplus {
		return fmt.Errorf("%w. Record money that the order cannot take with POST /api/orders/%s/overpay", err, url.PathEscape(c.OrderID()))
	}
	return err
}

func (s *server) receipt(outcome outbox.Result) *Receipt {
	e, topic := outcome.Event, s.db.Layout().Topic()
	return &Receipt{
		OrderID: e.Data.OrderID, Status: outcome.Status, Sequence: e.Seq, Duplicate: outcome.Duplicate, Downstream: Accepted,
		Topic: topic, Tag: e.Type, Key: e.Data.OrderID, EventID: e.ID, Destination: naming.Destination(topic, string(e.Type)),
	}
}
