package mq

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"orderflow/internal/event"
)

// A Java sender names its compression in these bits of a message's flags.
const (
	compressionBits = 7 << 8
	compressionLZ4  = 1 << 8
	compressionZstd = 2 << 8
	compressionZlib = 3 << 8
)

const (
	maxBody = 4 << 20 // what a Java sender allows before it compresses
	// maxBatch is the size, once inflated, past which a batch takes no more messages.
	maxBatch = 16 << 20
)

// incoming converts the first messages of a batch: all, unless they inflate to a great size.
func incoming(batch []*primitive.MessageExt, broker string) []event.Message {
	messages, size := make([]event.Message, 0, len(batch)), 0
	for _, m := range batch {
		message := event.Message{
			ID: m.MsgId, Tag: m.GetTags(), Key: m.GetKeys(), Topic: m.Topic, Stored: event.Time(m.StoreTimestamp),
			Position: event.Position{Broker: broker, Queue: m.Queue.QueueId, Offset: m.QueueOffset},
		}
		message.Body, message.Flaw = body(m)
		messages, size = append(messages, message), size+len(message.Body)
		if size > maxBatch {
			break
		}
	}
	return messages
}

// keptOfOversized is enough of a body that is too large to tell what it is.
const keptOfOversized = 16 << 10

// body returns what the sender wrote, or as much as it can and why that is not all.
func body(m *primitive.MessageExt) (text []byte, flaw string) {
	text, err := inflate(m)
	switch {
	case len(text) > maxBody:
		return bytes.Clone(text[:keptOfOversized]), fmt.Sprintf("the body is larger than %d bytes once inflated", maxBody)
	case err != nil:
		return m.Body, "the body is marked as compressed, but cannot be inflated"
	default:
		return text, ""
	}
}

// inflate stops a little past maxBody.
func inflate(m *primitive.MessageExt) ([]byte, error) {
	var reader io.Reader = bytes.NewReader(m.Body)
	var err error
	switch kind := m.SysFlag & compressionBits; {
	case kind == compressionLZ4:
		reader = lz4.NewReader(reader)
	case kind == compressionZstd:
		reader, err = zstd.NewReader(reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(2*maxBody))
	case kind == compressionZlib && m.SysFlag&primitive.FlagCompressed == 0: // with that flag, the library has done it
		reader, err = zlib.NewReader(reader)
	default:
		return m.Body, nil
	}
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxBody+1))
}

// decodeStored decodes messages as a broker sends them. The library would inflate zlib
// without limit, so each message's flags are first changed to leave that to inflate.
func decodeStored(stored []byte) []*primitive.MessageExt {
	const flagsAt, flagsEnd = 36, 40 // each message begins with its size
	for rest := stored; len(rest) >= flagsEnd; {
		flags := binary.BigEndian.Uint32(rest[flagsAt:])
		if flags&primitive.FlagCompressed != 0 && flags&compressionBits == 0 {
			flags |= compressionZlib // older clients know no other kind, and name none
		}
		binary.BigEndian.PutUint32(rest[flagsAt:], flags&^primitive.FlagCompressed)
		size := max(flagsEnd, int(binary.BigEndian.Uint32(rest)))
		rest = rest[min(size, len(rest)):]
	}
	return primitive.DecodeMessage(stored)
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
