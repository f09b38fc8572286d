package mq

import (
	"log/slog"
	"os"
	"runtime/debug"
	"sync"

	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/apache/rocketmq-client-go/v2/rlog"

	"orderflow/internal/config"
	"orderflow/internal/naming"
)

// tameLibrary sets the library's globals, which must happen before its first
// client exists.
var tameLibrary = sync.OnceFunc(func() {
	rlog.SetLogger(libraryLog{})
	// By default a panic silently ends a queue's goroutine, while its lock is
	// renewed for ever. A restart is the only cure.
	primitive.DefaultPanicHandler = func(cause any) {
		slog.Error("the RocketMQ client panicked", "cause", cause, "stack", string(debug.Stack()))
		os.Exit(1)
	}
})

// resolver lists the name servers. The library refuses host names unless they
// carry this prefix, which it strips again before it dials.
func resolver(settings config.RocketMQ) primitive.NsResolver {
	addresses := make([]string, len(settings.NameServers))
	for i, address := range settings.NameServers {
		addresses[i] = "http://" + address
	}
	return primitive.NewPassthroughResolver(addresses)
}

func credentials(settings config.RocketMQ) primitive.Credentials {
	return primitive.Credentials{AccessKey: string(settings.AccessKey), SecretKey: string(settings.SecretKey)}
}

func queueOf(q *primitive.MessageQueue) naming.Queue {
	return naming.Queue{Topic: q.Topic, Broker: q.BrokerName, ID: q.QueueId}
}

func queuesOf(queues []*primitive.MessageQueue) []naming.Queue {
	converted := make([]naming.Queue, len(queues))
	for i, q := range queues {
		converted[i] = queueOf(q)
	}
	return converted
}

// libraryLog passes on the library's complaints at debug level: they come by
// the hundred in an outage, which our own checks report once. Of the fields it
// keeps only the error, since others hold message bodies.
type libraryLog struct{}

func (libraryLog) Debug(string, map[string]any) {}
func (libraryLog) Info(string, map[string]any)  {}
func (libraryLog) Level(string)                 {}
func (libraryLog) OutputPath(string) error      { return nil }

func (libraryLog) Warning(text string, fields map[string]any) {
	slog.Debug("RocketMQ client", "says", text, "error", fields[rlog.LogKeyUnderlayError])
}

func (l libraryLog) Error(text string, fields map[string]any) { l.Warning(text, fields) }
func (l libraryLog) Fatal(text string, fields map[string]any) { l.Warning(text, fields) }
