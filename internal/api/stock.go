package api

import (
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/service/warehouse"
)

const maxOnHand = 1_000_000_000_000_000

func (s *server) inventory() warehouse.Inventory {
	return warehouse.Inventory{Totals: inbox.NewStore(s.db, warehouse.Name), Supplies: s.db}
}

func (s *server) stock(r *http.Request) (warehouse.Stock, error) {
	if err := event.CheckID("sku", r.PathValue("sku")); err != nil {
		return warehouse.Stock{}, err
	}
	return s.inventory().Stock(r.Context(), r.PathValue("sku"))
}

func (s *server) setStock(w http.ResponseWriter, r *http.Request) error {
	if err := event.CheckID("sku", r.PathValue("sku")); err != nil {
		return err
	}
	body, err := readObject(w, r)
	if err != nil {
		return err
	}
	var count struct {
		OnHand *event.Quantity `json:"onHand"`
	}
	if err := json.Unmarshal(body, &count, json.RejectUnknownMembers(true)); err != nil {
		return event.Explain(err)
	}
	if count.OnHand == nil || *count.OnHand < 0 || *count.OnHand > maxOnHand {
		return &event.FieldError{Field: "onHand", Problem: fmt.Sprintf("is required, and must be from 0 to %d", maxOnHand)}
	}
	if err := s.inventory().SetOnHand(r.Context(), r.PathValue("sku"), int64(*count.OnHand)); err != nil {
		return err
	}
	return reader(s.stock)(w, r)
}
