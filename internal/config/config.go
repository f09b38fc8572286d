// Package config reads and checks the settings of every Orderflow process.
package config

import (
	"log/slog"
	"maps"
	"slices"
	"time"

	"orderflow/internal/naming"
)

// Config holds every setting. configs/orderflow.yaml explains each one.
type Config struct {
	Env      string
	Ordering Ordering
	RocketMQ RocketMQ
	Redis    Redis
	HTTP     Server
	Outbox   Outbox
	Consumer Consumer
	Services map[string]Service
	Alerts   Alerts
	Log      Log
}

// Ordering says which events keep their order.
type Ordering string

// The events of each order, or all events.
const (
	PerOrder Ordering = "order"
	Global   Ordering = "global"
)

// RocketMQ locates the brokers and the topic.
type RocketMQ struct {
	NameServers []string `mapstructure:"name_servers"`
	Topic       string
	Queues      int
}

// Redis locates the store.
type Redis struct {
	URL                  Secret
	AcceptWeakDurability bool `mapstructure:"accept_weak_durability"`
}

// Server says where an HTTP server listens and who may use it.
type Server struct {
	Listen       string
	Token        Secret
	AllowNoToken bool `mapstructure:"allow_no_token"`
	Hosts        []string
}

// Outbox limits the events that wait for the broker.
type Outbox struct {
	Limit         int64
	SweepInterval time.Duration `mapstructure:"sweep_interval"`
}

// Alerts says when a problem is announced, and to whom.
type Alerts struct {
	Interval time.Duration
	After    time.Duration
	Webhook  struct{ URL, Secret Secret }
}

// Consumer holds what all services share.
type Consumer struct {
	Listen     string
	Grace      time.Duration
	MaxWaiting int64 `mapstructure:"max_waiting"`
	Retry      Retry
}

// Retry says how a failed event is tried again.
type Retry struct {
	First    time.Duration
	Max      time.Duration
	Attempts int
}

// Service holds the settings of one service.
type Service struct {
	Enabled bool
	Webhook Webhook
}

// Webhook is an outside system that a service calls.
type Webhook struct {
	URL         Secret
	Secret      Secret
	Timeout     time.Duration
	Concurrency int
	Rate        float64
}

// Log says what is logged, and how.
type Log struct {
	Level  slog.Level
	Format string
}

// Secret is text that must not be logged or shown.
type Secret string

func (Secret) String() string { return "[secret]" }

// MarshalText hides the secret from encoders.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// BuiltInServices run unless they are switched off.
var BuiltInServices = []string{"notification", "points", "warehouse"}

// EnabledServices returns the names of the services that run, sorted.
func (c *Config) EnabledServices() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Services)), func(name string) bool {
		return !c.Services[name].Enabled
	})
}

// Queues returns how many queues the topic needs.
func (c *Config) Queues() int {
	if c.Ordering == Global {
		return 1
	}
	return c.RocketMQ.Queues
}

// defaults holds every key, as text, the way the environment would give it.
var defaults = map[string]string{
	"env":                          "dev",
	"ordering":                     string(PerOrder),
	"rocketmq.name_servers":        "127.0.0.1:9876",
	"rocketmq.topic":               naming.DefaultTopic,
	"rocketmq.queues":              "16",
	"redis.url":                    "redis://127.0.0.1:6379",
	"redis.accept_weak_durability": "false",
	"http.listen":                  "127.0.0.1:18084",
	"http.token":                   "",
	"http.allow_no_token":          "false",
	"http.hosts":                   "",
	"outbox.limit":                 "1000000",
	"consumer.listen":              "127.0.0.1:0",
	"consumer.grace":               "15s",
	"consumer.max_waiting":         "100000",
	"consumer.retry.first":         "1s",
	"consumer.retry.max":           "30s",
	"consumer.retry.attempts":      "5",
	"outbox.sweep_interval":        "10s",
	"alerts.interval":              "5s",
	"alerts.after":                 "1m",
	"alerts.webhook.url":           "",
	"alerts.webhook.secret":        "",
	"log.level":                    "info",
	"log.format":                   "text",
}

// serviceDefaults holds every key under services.NAME.
var serviceDefaults = map[string]string{
	"enabled":             "true",
	"webhook.url":         "",
	"webhook.secret":      "",
	"webhook.timeout":     "10s",
	"webhook.concurrency": "256",
	"webhook.rate":        "0",
}

// Default returns a key's built-in value.
func Default(key string) string { return defaults[key] }
