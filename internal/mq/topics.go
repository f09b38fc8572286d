package mq

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
)

// QueueCount returns how many queues a topic has on a broker; 0 if it has none.
func (a *Admin) QueueCount(ctx context.Context, broker, topic string) (int, error) {
	settings, err := parseBody[struct {
		Queues int `json:"writeQueueNums"`
	}](a.askBroker(ctx, broker, frame{Code: codeTopic, Fields: fields{"topic": topic}}))
	if refusedWith(err, codeNoTopic) {
		return 0, nil
	}
	return settings.Queues, err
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
	var groups []string
	for {
		// Asking for a page is not optional: without one, a signed request leaves a stack trace in the broker's log.
		response, err := a.askBroker(ctx, broker, frame{Code: codeGroups, Fields: fields{"groupSeq": strconv.Itoa(len(groups))}})
		page, err := parseBody[struct {
			Groups map[string]struct{} `json:"subscriptionGroupTable"`
		}](response, err)
		groups = slices.AppendSeq(groups, maps.Keys(page.Groups))
		total, _ := strconv.Atoi(response.Fields["totalGroupNum"]) // 0 from a broker that knows no pages
		if err != nil || len(page.Groups) == 0 || len(groups) >= total {
			return groups, err
		}
	}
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
