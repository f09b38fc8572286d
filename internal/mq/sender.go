package mq

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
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
	settings        config.RocketMQ
	group, instance string
	admin           *Admin

	mu      sync.Mutex
	client  rocketmq.Producer
	clients int
}

// NewSender returns a Sender. It connects when it first sends.
func NewSender(settings config.RocketMQ, group, instance string) (*Sender, error) {
	tameLibrary()
	s := &Sender{settings: settings, group: group, instance: instance, admin: NewAdmin(settings)}
	return s, s.replace(nil)
}

// replace starts a new client, unless another call has already replaced old.
func (s *Sender) replace(old rocketmq.Producer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client != old {
		return nil
	}
	s.clients++
	client, err := rocketmq.NewProducer(
		producer.WithNsResolver(resolver(s.settings)),
		producer.WithCredentials(credentials(s.settings)),
		producer.WithGroupName(s.group),
		producer.WithInstanceName(fmt.Sprint(s.instance, "-", s.clients)),
		producer.WithQueueSelector(shardSelector{}),
		// The relay retries, with a pause and never past a batch that may be lost.
		producer.WithRetry(0),
		producer.WithSendMsgTimeout(sendTimeout),
	)
	if err == nil {
		err = client.Start()
	}
	if err != nil {
		return fmt.Errorf("start the RocketMQ producer: %w", err)
	}
	if s.client = client; old != nil {
		time.AfterFunc(sendTimeout, func() { _ = old.Shutdown() }) // once its sends are over
	}
	return nil
}

func (s *Sender) current() rocketmq.Producer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.client
}

// Close drops the connections.
func (s *Sender) Close() {
	s.admin.Close()
	_ = s.current().Shutdown()
}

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
	client := s.current()
	result, err := client.SendSync(context.WithoutCancel(ctx), batch...)
	if err != nil && strings.HasSuffix(err.Error(), "route info not found") {
		// The library's route may be half a minute old, and only a new client reads it at once.
		if missing := s.admin.checkWritable(ctx, queueOf(batch[0].Queue)); missing != nil {
			return missing
		}
		return cmp.Or(s.replace(client), err)
	}
	if err != nil {
		return err
	}
	if result.Status != primitive.SendOK {
		return fmt.Errorf("the broker did not confirm that the messages are on its disk and its slave's (status %d)", result.Status)
	}
	return nil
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
