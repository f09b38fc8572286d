// Package config reads and checks the settings of every Orderflow process.
package config

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"orderflow/internal/mapping"
)

// Config holds every setting. configs/orderflow.yaml explains each one.
type Config struct {
	Env          string
	Ordering     Ordering
	RocketMQ     RocketMQ
	Redis        Redis
	Console      Server
	HTTP         Server
	Outbox       Outbox
	Consumer     Consumer
	Services     map[string]Service
	PlainForm    mapping.Settings `mapstructure:"plain_form"`
	Intake       Intake
	Points       Points
	Notification Notification
	PayBy        struct{ Grace time.Duration } `mapstructure:"pay_by"`
	Retention    struct{ After time.Duration }
	Alerts       Alerts
	Telemetry    Telemetry
	Log          Log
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
	NameServers   []string `mapstructure:"name_servers"`
	Topic         string
	Queues        int
	AccessKey     Secret        `mapstructure:"access_key"`
	SecretKey     Secret        `mapstructure:"secret_key"`
	FailoverAfter time.Duration `mapstructure:"failover_after"`
	ExtraTopics   []string      `mapstructure:"extra_topics"`
}

// Redis locates the store.
type Redis struct {
	URL    Secret
	CAFile string `mapstructure:"ca_file"`
	// MinReplicas is nil for the default, which depends on the URL.
	MinReplicas          *int `mapstructure:"min_replicas"`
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
	// Custom marks a service that is a program of the user's own.
	Custom      bool
	IgnoreTypes []string `mapstructure:"ignore_types"`
	Webhook     Webhook
}

// Intake limits the commands that wait or were rejected, over all orders.
type Intake struct {
	MaxHeld    int64 `mapstructure:"max_held"`
	MaxHeldMiB int64 `mapstructure:"max_held_mib"`
}

// Points holds the rule by which points are earned.
type Points struct {
	// MinorUnits is keyed by currency, in lower case as Viper keeps it, and by "default".
	MinorUnits map[string]int64 `mapstructure:"minor_units"`
}

// Price returns how many minor units of a currency earn one point.
func (p Points) Price(currency string) int64 {
	if price, listed := p.MinorUnits[strings.ToLower(currency)]; listed {
		return price
	}
	return p.MinorUnits["default"]
}

// Notification chooses the texts that buyers get.
type Notification struct {
	Language  string
	Templates string
}

// Webhook is an outside system that a service calls.
type Webhook struct {
	URL         Secret
	Secret      Secret
	Timeout     time.Duration
	Concurrency int
	Rate        float64
	// Omit lists the paths of the metadata that the receiver does not get.
	Omit []string
}

// Telemetry says where traces go.
type Telemetry struct {
	OTLPEndpoint Secret  `mapstructure:"otlp_endpoint"`
	SampleRatio  float64 `mapstructure:"sample_ratio"`
}

// Log says what is logged, and how.
type Log struct {
	Level  slog.Level
	Format string
}

// BuiltInServices run unless they are switched off.
var BuiltInServices = []string{"finance", "notification", "points", "warehouse"}

// EnabledServices returns the names of the services that run, sorted.
func (c *Config) EnabledServices() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Services)), func(name string) bool {
		return !c.Services[name].Enabled
	})
}

// SwitchedOff reports whether the settings turn a service off. One that they do not list may still run.
func (c *Config) SwitchedOff(name string) bool {
	settings, listed := c.Services[name]
	return listed && !settings.Enabled
}

// Queues returns how many queues the topic needs.
func (c *Config) Queues() int {
	if c.Ordering == Global {
		return 1
	}
	return c.RocketMQ.Queues
}

// IntakeTopics returns the topics in which foreign messages are read, sorted: none unless
// the plain form is on, and then also the given one, which carries the events.
func (c *Config) IntakeTopics(own string) []string {
	if !c.PlainForm.Enabled {
		return nil
	}
	return c.ForeignTopics(own)
}

// ForeignTopics is IntakeTopics as it would be with the plain form on.
func (c *Config) ForeignTopics(own string) []string {
	topics := slices.Concat([]string{own}, c.RocketMQ.ExtraTopics, c.PlainForm.Topics())
	slices.Sort(topics)
	return slices.Compact(topics)
}

// Mapper returns what reads foreign messages. It passes over the unknown tags that every service ignores.
func (c *Config) Mapper() (*mapping.Mapper, error) {
	var ignored []string
	for i, name := range c.EnabledServices() {
		listed := c.Services[name].IgnoreTypes
		if i == 0 {
			ignored = slices.Clone(listed)
		}
		ignored = slices.DeleteFunc(ignored, func(tag string) bool { return !slices.Contains(listed, tag) })
	}
	return mapping.New(c.PlainForm, ignored)
}
