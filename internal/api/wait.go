package api

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/outbox"
	"orderflow/internal/pace"
)

const (
	maxWait     = 10 * time.Second
	firstLook   = 2 * time.Millisecond
	longestLook = 100 * time.Millisecond
)

// Stage is how far an event is known to have come.
type Stage string

// An event is accepted once it is stored, published once the broker has it,
// and delivered once every enabled service has handled it.
const (
	Accepted  Stage = "ACCEPTED"
	Published Stage = "PUBLISHED"
	Delivered Stage = "DELIVERED"
)

// Delivery says which replica of a service handled an event.
type Delivery struct {
	ConsumerGroup string     `json:"consumerGroup"`
	InstanceName  string     `json:"instanceName"`
	Tag           event.Type `json:"tag"`
	Key           string     `json:"key"`
	EventID       event.ID   `json:"eventId"`
	OrderID       string     `json:"orderId"`
}

func parseWait(query url.Values) (Stage, error) {
	switch goal := Stage(strings.ToUpper(query.Get("wait"))); goal {
	case "":
		return Accepted, nil
	case Accepted, Published, Delivered:
		return goal, nil
	default:
		return "", &event.FieldError{Field: "wait", Problem: "must be published or delivered"}
	}
}

// await updates the receipts until each has reached the goal or time is up. An
// error only means that nothing new is known: the events are stored.
func (s *server) await(ctx context.Context, goal Stage, receipts []*Receipt) {
	if goal == Accepted {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	watch, err := s.orders.Watch(ctx, orderIDs(receipts))
	if err != nil {
		return
	}
	for pause := firstLook; ; pause = min(pause*3/2, longestLook) {
		_ = s.look(ctx, watch, goal, receipts)
		receipts = slices.DeleteFunc(receipts, func(r *Receipt) bool { return r.Downstream == goal })
		if len(receipts) == 0 || !pace.Sleep(ctx, pause) {
			return
		}
	}
}

func (s *server) look(ctx context.Context, watch *outbox.Watch, goal Stage, receipts []*Receipt) error {
	if err := watch.Refresh(ctx); err != nil {
		return err
	}
	var published []*Receipt
	for _, r := range receipts {
		if watch.Published(r.OrderID) {
			r.Downstream, published = Published, append(published, r)
		}
	}
	if goal == Published {
		return nil
	}
	for _, service := range s.services {
		if err := s.collectDeliveries(ctx, service, published); err != nil {
			return err
		}
	}
	for _, r := range published {
		if len(r.Deliveries) == len(s.services) {
			r.Downstream = Delivered
			slices.SortFunc(r.Deliveries, func(a, b Delivery) int { return strings.Compare(a.ConsumerGroup, b.ConsumerGroup) })
		}
	}
	return nil
}

func (s *server) collectDeliveries(ctx context.Context, service *inbox.Store, receipts []*Receipt) error {
	group := s.db.Layout().Group(s.db.Env, service.Service, s.db.Layout().Topic())
	lacking := slices.DeleteFunc(slices.Clone(receipts), func(r *Receipt) bool {
		return slices.ContainsFunc(r.Deliveries, func(d Delivery) bool { return d.ConsumerGroup == group })
	})
	records, err := service.Records(ctx, orderIDs(lacking)...)
	for i := range records {
		r := lacking[i]
		// An old event has no receipt any more, and so no replica's name.
		if handled := records[i].Receipt(r.Sequence); records[i].Over(r.Sequence) && handled.Outcome != inbox.Skipped {
			r.Deliveries = append(r.Deliveries, Delivery{group, handled.Replica, r.Tag, r.Key, r.EventID, r.OrderID})
		}
	}
	return err
}

func orderIDs(receipts []*Receipt) []string {
	ids := make([]string, len(receipts))
	for i, r := range receipts {
		ids[i] = r.OrderID
	}
	return ids
}
