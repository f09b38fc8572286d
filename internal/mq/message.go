package mq

import (
	"bytes"
	"io"

	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"orderflow/internal/event"
)

// A Java sender names its compression in these bits of a message's flags.
const (
	compressionBits = 7 << 8
	compressionLZ4  = 1 << 8
	compressionZstd = 2 << 8

	maxBody = 4 << 20 // what a Java sender allows before it compresses
)

func incoming(batch []*primitive.MessageExt, broker string) []event.Message {
	messages := make([]event.Message, len(batch))
	for i, m := range batch {
		messages[i] = event.Message{
			ID: m.MsgId, Tag: m.GetTags(), Key: m.GetKeys(), Body: body(m), Stored: event.Time(m.StoreTimestamp),
			Position: event.Position{Broker: broker, Queue: m.Queue.QueueId, Offset: m.QueueOffset},
		}
	}
	return messages
}

var unzstd, _ = zstd.NewReader(nil, zstd.WithDecoderMaxMemory(2*maxBody))

// body undoes the two kinds of compression that the library leaves alone. What
// cannot be undone stays as it is, and so becomes a dead letter.
func body(m *primitive.MessageExt) []byte {
	var plain []byte
	var err error
	switch m.SysFlag & compressionBits {
	case compressionLZ4:
		plain, err = io.ReadAll(io.LimitReader(lz4.NewReader(bytes.NewReader(m.Body)), maxBody+1))
	case compressionZstd:
		plain, err = unzstd.DecodeAll(m.Body, nil)
	default:
		return m.Body
	}
	if err != nil || len(plain) > maxBody {
		return m.Body
	}
	return plain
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
