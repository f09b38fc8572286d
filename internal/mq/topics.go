package mq

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
)

// QueueCount returns how many queues a topic has on a broker; 0 if it has none.
// It lists all topics, because RocketMQ 4.9 has no request for just one.
func (a *Admin) QueueCount(ctx context.Context, broker, topic string) (int, error) {
	topics, err := list[struct {
		Queues int `json:"writeQueueNums"`
	}](ctx, a, broker, topicListing)
	return topics[topic].Queues, err
}

// PutTopic creates a topic on a broker, or resizes it.
func (a *Admin) PutTopic(ctx context.Context, broker, topic string, queues int) error {
	count := strconv.Itoa(queues)
	_, err := a.askBroker(ctx, broker, frame{Code: codeCreateTopic, Fields: fields{
		"topic": topic, "defaultTopic": "TBW102", "readQueueNums": count, "writeQueueNums": count,
		"perm": "6", "topicFilterType": "SINGLE_TAG", "order": "false",
	}})
	return err
}

// Groups lists a broker's consumer groups. Asking for just one could create it.
func (a *Admin) Groups(ctx context.Context, broker string) ([]string, error) {
	groups, err := list[struct{}](ctx, a, broker, groupListing)
	return slices.Collect(maps.Keys(groups)), err
}

// CreateGroup creates a consumer group on a broker.
func (a *Admin) CreateGroup(ctx context.Context, broker, group string) error {
	body, err := json.Marshal(struct {
		Name    string `json:"groupName"`
		Enabled bool   `json:"consumeEnable"`
		Orderly bool   `json:"consumeMessageOrderly"`
		// With no retry queue, the broker would discard a message that is sent back.
		RetryQueues int `json:"retryQueueNums"`
	}{group, true, true, 1})
	if err == nil {
		_, err = a.askBroker(ctx, broker, frame{Code: codeCreateGroup, Body: body})
	}
	return err
}
