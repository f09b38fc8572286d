package mq

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	rocketmq "github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/naming"
	"orderflow/internal/pace"
	"orderflow/internal/telemetry"
)

const (
	batchSize = 512
	// These bound what the library holds in memory, over all queues.
	cachedMessages = 4 * 1024
	cachedMiB      = 32
	// suspension is the pause before a failed batch comes again. The library's
	// default is none.
	suspension   = 500 * time.Millisecond
	lockInterval = 5 * time.Second
)

// Listener is one replica in a consumer group. It hands each of its queues'
// messages to Receive in order, and acknowledges them when that returns nil.
//
// Around a handover two replicas may get the same message at once. The locks
// only share out the work; Receive must make a message take effect once.
type Listener struct {
	Settings config.RocketMQ
	Group    string
	Instance string
	Topic    string
	Receive  func(ctx context.Context, messages []event.Message) error
	Roster   Roster
	Health   *telemetry.Health

	admin *Admin
	lanes lanes
	crew  crew
	share *share
	route []naming.Queue // as last seen
}

// Run consumes until ctx ends, then commits and leaves the group.
func (l *Listener) Run(ctx context.Context) error {
	tameLibrary()
	l.admin, l.share = NewAdmin(l.Settings), newShare()
	defer l.admin.Close()

	l.Health.Starting(l.healthName("share"))
	l.Health.Report("RocketMQ", nil) // this listener's own reports take over
	var client rocketmq.PushConsumer
	err := pace.Retry(ctx, func() (err error) {
		client, err = l.start(ctx)
		l.Health.Report(l.healthName("client"), err)
		return err
	})
	if err != nil {
		return err
	}
	var loops sync.WaitGroup
	loops.Go(func() { pace.Every(ctx, reportInterval, func() { l.report(ctx) }) })
	loops.Go(func() { pace.Every(ctx, tick, func() { l.steer(ctx, client) }) })
	loops.Go(func() { pace.Every(ctx, progressInterval, func() { l.checkProgress(ctx) }) })
	loops.Wait()

	// Shutdown would unlock first, commit second, and wait for nothing.
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	l.giveUp(leaving, l.lanes.keep(nil))
	err = client.Shutdown()
	if id := l.crew.self(); id != "" {
		_ = l.Roster.Leave(leaving, id) // or else its silence says so
	}
	return err
}

func (l *Listener) healthName(part string) string { return "RocketMQ/" + l.Topic + "/" + part }

// start builds a new client for each attempt, since one that failed stays dead.
func (l *Listener) start(ctx context.Context) (rocketmq.PushConsumer, error) {
	if err := l.checkBrokers(ctx); err != nil {
		return nil, err
	}
	client, err := rocketmq.NewPushConsumer(
		consumer.WithNsResolver(resolver(l.Settings)),
		consumer.WithCredentials(credentials(l.Settings)),
		consumer.WithGroupName(l.Group),
		consumer.WithInstance(l.Instance),
		consumer.WithConsumerOrder(true),
		consumer.WithConsumeFromWhere(consumer.ConsumeFromFirstOffset),
		consumer.WithConsumeMessageBatchMaxSize(batchSize),
		consumer.WithPullBatchSize(batchSize),
		consumer.WithPullThresholdForTopic(cachedMessages),
		consumer.WithPullThresholdSizeForTopic(cachedMiB),
		consumer.WithRebalanceLockInterval(lockInterval),
		consumer.WithStrategy(func(_, self string, all []*primitive.MessageQueue, members []string) []*primitive.MessageQueue {
			return l.allocate(ctx, self, all, members)
		}),
	)
	if err != nil {
		return nil, pace.Final(err)
	}
	// Always every tag: replicas with different filters lose each other's messages.
	if err := client.Subscribe(l.Topic, consumer.MessageSelector{Type: consumer.TAG, Expression: "*"}, l.consume); err != nil {
		return nil, pace.Final(err)
	}
	return client, client.Start()
}

// checkBrokers also looks for the group, because without it the library would
// start happily and consume nothing.
func (l *Listener) checkBrokers(ctx context.Context) (err error) {
	if l.route, err = l.admin.Route(ctx, l.Topic); err != nil {
		return err
	}
	for broker := range naming.ByBroker(l.route) {
		if groups, err := l.admin.Groups(ctx, broker); err != nil {
			return err
		} else if !slices.Contains(groups, l.Group) {
			return fmt.Errorf("%s has no group %s: run `orderctl setup`", broker, l.Group)
		}
	}
	return nil
}

// consume is the orderly listener. It returns only these two results: with any
// other, or with an error alone, the library skips the batch.
func (l *Listener) consume(ctx context.Context, batch ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
	orderly, inTurn := primitive.GetOrderlyCtx(ctx)
	if !inTurn { // a console's "resend", which comes outside of any queue
		if err := l.deliver(ctx, batch, batch[0].Queue.BrokerName); err != nil {
			return consumer.ConsumeRetryLater, err
		}
		return consumer.ConsumeSuccess, nil
	}
	queue := queueOf(&orderly.MQ)
	err := l.lanes.run(queue, batch[len(batch)-1].QueueOffset+1, func(ctx context.Context) error {
		return l.deliver(ctx, batch, queue.Broker)
	})
	if !errors.Is(err, errNotOurs) {
		l.Health.Report("inbox/"+queue.String(), err)
	}
	if err != nil {
		orderly.SuspendCurrentQueueTimeMillis = int(suspension.Milliseconds())
		return consumer.SuspendCurrentQueueAMoment, err
	}
	return consumer.ConsumeSuccess, nil
}

func (l *Listener) deliver(ctx context.Context, batch []*primitive.MessageExt, broker string) error {
	for len(batch) > 0 {
		messages := incoming(batch, broker)
		batch = batch[len(messages):]
		if err := l.Receive(ctx, messages); err != nil {
			return err
		}
	}
	return nil
}
