// Package api is the shop's HTTP API.
package api

import (
	"errors"
	"fmt"
	"net/http"

	"golang.org/x/sync/semaphore"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/order"
	"orderflow/internal/outbox"
	"orderflow/internal/store"
	"orderflow/internal/web"
)

type server struct {
	db     *store.DB
	orders *outbox.Orders
	// room bounds the bytes of all the lists that are being worked on.
	room *semaphore.Weighted
	// services are those that a delivery waits for.
	services []*inbox.Store
}

// New returns the routes under /api. The services are the enabled ones.
func New(db *store.DB, orders *outbox.Orders, services []string) http.Handler {
	s := &server{db: db, orders: orders, room: semaphore.NewWeighted(4 * MaxBulkSize)}
	for _, name := range services {
		s.services = append(s.services, inbox.NewStore(db, name))
	}
	mux := http.NewServeMux()
	for pattern, handle := range s.routes() {
		mux.HandleFunc(pattern, observed(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); err != nil {
				ProblemOf(err).ServeHTTP(w, r)
			}
		}))
	}
	web.AnswerUnknown(mux)
	return mux
}

type handler func(http.ResponseWriter, *http.Request) error

func (s *server) routes() map[string]handler {
	routes := map[string]handler{
		"POST /api/commands":              s.commands,
		"GET /api/orders/{id}":            reader(s.order),
		"GET /api/orders/{id}/fulfilment": reader(s.fulfilment),
		"GET /api/users/{id}/points":      reader(s.points),
		"GET /api/users/{id}/messages":    reader(s.messages),
		"GET /api/ledger":                 reader(s.ledger),
		"GET /api/stock/{sku}":            reader(s.stock),
		"PUT /api/stock/{sku}":            s.setStock,
	}
	for _, action := range order.Actions {
		routes["POST "+CommandPath(action)] = s.command(action)
	}
	return routes
}

// CommandPath returns the path that takes one command, with {id} for its order.
func CommandPath(action order.Action) string {
	switch action {
	case order.Create:
		return "/api/orders"
	case order.OwnEvent:
		return "/api/orders/{id}/events"
	default:
		return "/api/orders/{id}/" + string(action)
	}
}

// ProblemOf is the one place that turns an error into a status.
func ProblemOf(err error) *web.Problem {
	if problem, ok := errors.AsType[*web.Problem](err); ok {
		return problem
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return web.NewProblem(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is larger than %d bytes", tooLarge.Limit))
	}
	_, badField := errors.AsType[*event.FieldError](err)
	_, conflict := errors.AsType[*order.ConflictError](err)
	switch {
	case badField:
		return web.NewProblem(http.StatusUnprocessableEntity, err.Error())
	case conflict:
		return web.NewProblem(http.StatusConflict, err.Error())
	case errors.Is(err, order.ErrNotFound):
		return web.NewProblem(http.StatusNotFound, err.Error())
	case errors.Is(err, order.ErrTooLarge):
		return web.NewProblem(http.StatusRequestEntityTooLarge, err.Error())
	case errors.Is(err, event.ErrBadJSON), errors.Is(err, errUnreadable):
		return web.NewProblem(http.StatusBadRequest, err.Error())
	case errors.Is(err, outbox.ErrFull):
		return web.NewProblem(http.StatusServiceUnavailable, err.Error())
	default:
		return web.NewProblem(http.StatusServiceUnavailable, "Redis is unavailable, and it is safe to repeat the request: "+err.Error())
	}
}
