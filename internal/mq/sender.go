package mq

import (
	"context"
	"fmt"
	"time"

	rocketmq "github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/producer"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/naming"
)

const (
	// sendTimeout is above the five seconds that a broker waits for its disk.
	sendTimeout = 6 * time.Second
	// maxBatchBytes is well below the broker's limit, which the library does not check.
	maxBatchBytes   = 1 << 20
	messageOverhead = 256
)

// Sender publishes messages.
type Sender struct {
	producer rocketmq.Producer
}

// NewSender returns a Sender. It connects when it first sends.
func NewSender(settings config.RocketMQ, group, instance string) (*Sender, error) {
	tameLibrary()
	p, err := rocketmq.NewProducer(
		producer.WithNsResolver(resolver(settings)),
		producer.WithGroupName(group),
		producer.WithInstanceName(instance),
		producer.WithQueueSelector(shardSelector{}),
		// The relay retries, with a pause and never past a batch that may be lost.
		producer.WithRetry(0),
		producer.WithSendMsgTimeout(sendTimeout),
	)
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the RocketMQ producer: %w", err)
	}
	return &Sender{p}, nil
}

// Close drops the connections.
func (s *Sender) Close() { _ = s.producer.Shutdown() }

// Send stores the messages on the queue, in order and in as few batches as
// fit. After an error, any first part of them may have been stored.
func (s *Sender) Send(ctx context.Context, queue naming.Queue, messages []event.Message) error {
	target := &primitive.MessageQueue{Topic: queue.Topic, BrokerName: queue.Broker, QueueId: queue.ID}
	for len(messages) > 0 {
		var batch []*primitive.Message
		for size := 0; len(messages) > 0 && size < maxBatchBytes; messages = messages[1:] {
			size += len(messages[0].Body) + messageOverhead
			batch = append(batch, outgoing(messages[0], target))
		}
		if err := s.sendBatch(ctx, batch); err != nil {
			return fmt.Errorf("send to %s: %w", queue.Broker, err)
		}
	}
	return nil
}

func (s *Sender) sendBatch(ctx context.Context, batch []*primitive.Message) error {
	// Given a context that has ended, the library sends anyway, or breaks the
	// connection that all queues share.
	if err := ctx.Err(); err != nil {
		return err
	}
	result, err := s.producer.SendSync(context.WithoutCancel(ctx), batch...)
	if err != nil {
		return err
	}
	if result.Status != primitive.SendOK {
		return fmt.Errorf("the broker did not confirm that the messages are on its disk and its slave's (status %d)", result.Status)
	}
	return nil
}

func outgoing(m event.Message, queue *primitive.MessageQueue) *primitive.Message {
	out := &primitive.Message{Topic: queue.Topic, Queue: queue, Body: m.Body}
	out.WithProperties(map[string]string{
		primitive.PropertyTags: m.Tag,
		primitive.PropertyKeys: m.Key,
		// The library gives the members of a batch no id.
		primitive.PropertyUniqueClientMessageIdKeyIndex: m.ID,
		// The library and the broker spell the sharding key differently.
		primitive.PropertyShardingKey: m.Key,
		"__SHARDINGKEY":               m.Key,
		"CE_contenttype":              "application/cloudevents+json; charset=UTF-8",
	})
	return out
}

// shardSelector is the queue selector. It picks the queue that the layout gives
// to the order's shard, or none while the route lacks that queue.
//
// The library's hash selector would move orders whenever the route changes, and
// sends a batch to a random queue.
type shardSelector struct{}

func (shardSelector) Select(m *primitive.Message, route []*primitive.MessageQueue, _ string) *primitive.MessageQueue {
	for _, q := range route {
		if *q == *m.Queue {
			return q
		}
	}
	return nil
}
