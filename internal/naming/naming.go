// Package naming spells the names that Orderflow gives to things on the broker,
// and places orders in shards.
package naming

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// DefaultTopic carries the events unless the settings name another.
const DefaultTopic = "order-event-topic"

// Queue is one queue of a topic.
type Queue struct {
	Topic  string `json:"topic"`
	Broker string `json:"brokerName"`
	ID     int    `json:"queueId"`
}

func (q Queue) String() string { return fmt.Sprintf("%s/%s/%d", q.Topic, q.Broker, q.ID) }

// ByBroker groups queues by their broker.
func ByBroker(queues []Queue) map[string][]Queue {
	shares := map[string][]Queue{}
	for _, q := range queues {
		shares[q.Broker] = append(shares[q.Broker], q)
	}
	return shares
}

// ConsumerGroup returns the group in which a service's replicas consume.
func ConsumerGroup(env, service string) string {
	return env + "-" + service + "-service-order-events"
}

// TopicGroup returns the group in which a service reads any topic but its first.
func TopicGroup(env, service, topic string) string { return ConsumerGroup(env, service) + "-" + topic }

// Intake is the name under which reports list the reading of foreign messages, beside the services.
const Intake = "intake"

// IntakeGroup returns the group in which an environment's producers read foreign messages from a topic.
func IntakeGroup(env, topic string) string { return env + "-order-intake-" + topic }

// ProducerGroup returns the group in which an environment's producers send.
func ProducerGroup(env string) string { return env + "-order-producer" }

// Destination names a topic and tag as Java's RocketMQ templates do.
func Destination(topic, tag string) string { return topic + ":" + tag }

// Instance returns a new name for this process. The random part keeps apart
// containers that share a host name and a process id.
func Instance() string {
	host, _ := os.Hostname() // the name is unique without it
	host, _, _ = strings.Cut(host, ".")
	return fmt.Sprintf("%.16s-%s", host, strings.ToLower(rand.Text()[:8]))
}

// Shard returns the shard of an order, from 0 to shards-1. Stored data depends
// on it, so it can never change.
func Shard(orderID string, shards int) int {
	return int(xxhash.Sum64String(orderID) % uint64(shards))
}
