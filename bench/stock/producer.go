package main

import (
	"context"
	"log"
	"net/http"

	rocketmq "github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"
	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"orderflow/internal/web"
)

type shop struct {
	db     *redis.Client
	sender rocketmq.Producer
}

func produce(ctx context.Context, db *redis.Client) error {
	sender, err := rocketmq.NewProducer(
		producer.WithNameServer([]string{*nameServer}),
		producer.WithQueueSelector(producer.NewHashQueueSelector()),
	)
	if err != nil {
		return err
	}
	if err := sender.Start(); err != nil {
		return err
	}
	s, mux := shop{db, sender}, http.NewServeMux()
	mux.Handle("POST /api/orders", s.handler("OrderCreated", "created", func(r *http.Request, o *order) error {
		return json.UnmarshalRead(r.Body, o)
	}))
	mux.Handle("POST /api/orders/{id}/pay", s.handler("OrderPaid", "paid", func(r *http.Request, o *order) error {
		saved, err := db.HGet(r.Context(), *prefix+":order:"+r.PathValue("id"), "order").Bytes()
		if err != nil {
			return err
		}
		return json.Unmarshal(saved, o)
	}))
	listener, err := web.Listen(ctx, "-listen", *listen)
	if err != nil {
		return err
	}
	return web.Serve(ctx, listener, mux)
}

func (s shop) handler(eventType, status string, load func(*http.Request, *order) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e := orderEvent{ID: "evt_" + uuid.NewString(), Type: eventType}
		err := load(r, &e.Data)
		if err == nil {
			err = s.saveAndSend(r.Context(), e, status)
		}
		if err != nil {
			log.Print(err)
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		web.JSON(w, http.StatusAccepted, map[string]string{"orderId": e.Data.OrderID, "status": status, "eventId": e.ID})
	})
}

func (s shop) saveAndSend(ctx context.Context, e orderEvent, status string) error {
	saved, err := json.Marshal(e.Data)
	if err != nil {
		return err
	}
	if err := s.db.HSet(ctx, *prefix+":order:"+e.Data.OrderID, "order", saved, "status", status).Err(); err != nil {
		return err
	}
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	message := primitive.NewMessage(*topic, body).WithTag(e.Type).WithKeys([]string{e.Data.OrderID}).WithShardingKey(e.Data.OrderID)
	_, err = s.sender.SendSync(ctx, message)
	return err
}
