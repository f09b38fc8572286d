// Command stock is the usual RocketMQ recipe, as a reference to measure against.
//
// Its producer saves an order in Redis and sends one message with the hash
// selector. Its consumers take one message at a time and do SETNX, the effect,
// and SET. Everything else is left at the libraries' defaults.
package main

import (
	"context"
	"flag"
	"log"
	"os/signal"
	"syscall"

	"github.com/apache/rocketmq-client-go/v2/rlog"
	"github.com/redis/go-redis/v9"
)

var (
	redisAddr  = flag.String("redis", "", "the address of Redis")
	nameServer = flag.String("namesrv", "", "the address of the name server")
	topic      = flag.String("topic", "", "the topic")
	prefix     = flag.String("prefix", "", "the prefix of Redis keys and consumer groups")
	listen     = flag.String("listen", "", "run the producer, on this address")
	service    = flag.String("service", "", "run a consumer of this service")
	orderly    = flag.Bool("orderly", true, "use an orderly listener")
	webhookURL = flag.String("webhook", "", "post each event here before its effect")
)

type item struct {
	SKU      string `json:"sku"`
	Quantity int64  `json:"quantity"`
}

type order struct {
	OrderID   string `json:"orderId"`
	UserID    string `json:"userId"`
	PayAmount int64  `json:"payAmount"`
	Phone     string `json:"phone,omitempty"`
	Items     []item `json:"items"`
}

type orderEvent struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	Data order  `json:"data"`
}

func main() {
	flag.Parse()
	rlog.SetLogLevel("error")
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	run := consume
	if *listen != "" {
		run = produce
	}
	err := run(ctx, redis.NewClient(&redis.Options{Addr: *redisAddr, PoolSize: 64}))
	if stop(); err != nil {
		log.Fatal(err)
	}
}
