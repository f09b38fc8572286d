package config

import (
	"orderflow/internal/event"
	"orderflow/internal/naming"
)

// defaults holds every key, as text, the way the environment would give it.
var defaults = map[string]string{
	"env":                          "dev",
	"ordering":                     string(PerOrder),
	"rocketmq.name_servers":        "127.0.0.1:9876",
	"rocketmq.topic":               naming.DefaultTopic,
	"rocketmq.queues":              "16",
	"redis.url":                    "redis://127.0.0.1:6379",
	"redis.ca_file":                "",
	"redis.min_replicas":           "",
	"pay_by.grace":                 "1m",
	"retention.after":              "2160h",
	"redis.accept_weak_durability": "false",
	"http.listen":                  "127.0.0.1:18084",
	"http.token":                   "",
	"http.allow_no_token":          "false",
	"http.hosts":                   "",
	"console.listen":               "127.0.0.1:18085",
	"console.token":                "",
	"console.allow_no_token":       "false",
	"console.hosts":                "",
	"telemetry.otlp_endpoint":      "",
	"telemetry.sample_ratio":       "1",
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
	"rocketmq.failover_after":      "30s",
	"rocketmq.access_key":          "",
	"rocketmq.secret_key":          "",
	"rocketmq.extra_topics":        "",
	"plain_form.enabled":           "false",
	"plain_form.amount_unit":       "",
	"plain_form.currency":          event.DefaultCurrency,
	"plain_form.charset":           "utf-8",
	"plain_form.time_zone":         "",
	forwardKey:                     "",
	messagesKey:                    "",
	"intake.max_held":              "10000",
	"intake.max_held_mib":          "32",
	"points.minor_units.default":   "100",
	"notification.language":        "en",
	"notification.templates":       "",
	"log.level":                    "info",
	"log.format":                   "text",
}

// serviceDefaults holds every key under services.NAME.
var serviceDefaults = map[string]string{
	"enabled":             "true",
	"custom":              "false",
	"ignore_types":        "",
	"webhook.url":         "",
	"webhook.secret":      "",
	"webhook.timeout":     "10s",
	"webhook.concurrency": "256",
	"webhook.rate":        "0",
	"webhook.omit":        "",
}

// Default returns a key's built-in value.
func Default(key string) string { return defaults[key] }
