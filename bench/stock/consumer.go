package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	rocketmq "github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"
)

var client = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

func consume(ctx context.Context, db *redis.Client) error {
	listener, err := rocketmq.NewPushConsumer(
		consumer.WithNameServer([]string{*nameServer}),
		consumer.WithGroupName(*prefix+"-"+*service),
		consumer.WithConsumerOrder(*orderly),
		consumer.WithConsumeFromWhere(consumer.ConsumeFromFirstOffset),
	)
	if err != nil {
		return err
	}
	retry := consumer.ConsumeRetryLater
	if *orderly {
		retry = consumer.SuspendCurrentQueueAMoment
	}
	err = listener.Subscribe(*topic, consumer.MessageSelector{}, func(ctx context.Context, one ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
		if err := handle(ctx, db, one[0].Body); err != nil {
			return retry, err
		}
		return consumer.ConsumeSuccess, nil
	})
	if err != nil {
		return err
	}
	if err := listener.Start(); err != nil {
		return err
	}
	<-ctx.Done()
	return listener.Shutdown()
}

func handle(ctx context.Context, db *redis.Client, body []byte) error {
	var e orderEvent
	if err := json.Unmarshal(body, &e); err != nil {
		return err
	}
	keys := *prefix + ":" + *service + ":"
	seen := keys + "seen:" + e.ID
	if first, err := db.SetNX(ctx, seen, 0, time.Minute).Result(); err != nil || !first {
		return err
	}
	err := call(ctx, body)
	if err == nil {
		_, err = db.Pipelined(ctx, func(pipe redis.Pipeliner) error {
			effect(ctx, pipe, keys, e)
			return pipe.Incr(ctx, keys+"handled").Err()
		})
	}
	if err != nil {
		db.Del(ctx, seen)
		return err
	}
	return db.Set(ctx, seen, time.Now().UnixMilli(), 72*time.Hour).Err()
}

func call(ctx context.Context, body []byte) error {
	if *webhookURL == "" {
		return nil
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, *webhookURL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// effect does what Orderflow's service of the same name does.
func effect(ctx context.Context, pipe redis.Pipeliner, keys string, e orderEvent) {
	o, paid := e.Data, e.Type == "OrderPaid"
	switch *service {
	case "notification":
		pipe.LPush(ctx, keys+o.UserID, fmt.Sprintf("%s: order %s, %d.%02d CNY", e.Type, o.OrderID, o.PayAmount/100, o.PayAmount%100))
	case "points":
		if paid {
			pipe.HIncrBy(ctx, keys+o.UserID, "pending", -o.PayAmount/100)
			pipe.HIncrBy(ctx, keys+o.UserID, "balance", o.PayAmount/100)
		} else {
			pipe.HIncrBy(ctx, keys+o.UserID, "pending", o.PayAmount/100)
		}
	case "warehouse":
		pipe.HSet(ctx, keys+o.OrderID, "status", e.Type)
		for _, line := range o.Items {
			if paid {
				pipe.HIncrBy(ctx, keys+"reserved", line.SKU, line.Quantity)
			}
		}
	}
}
