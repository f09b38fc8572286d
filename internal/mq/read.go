package mq

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/rocketmq-client-go/v2/primitive"

	"orderflow/internal/event"
	"orderflow/internal/naming"
)

// Read returns up to limit messages of a queue, from the offset or else from
// the oldest that is left. It neither joins the group nor moves its offset.
func (a *Admin) Read(ctx context.Context, group string, q naming.Queue, offset int64, limit int) ([]event.Message, error) {
	f := queueFields(q)
	maps.Copy(f, fields{
		"consumerGroup": group, "queueOffset": strconv.FormatInt(offset, 10), "maxMsgNums": strconv.Itoa(limit),
		"sysFlag": "4", "commitOffset": "0", "suspendTimeoutMillis": "0", // flag 4: the request brings its own filter
		"subscription": "*", "subVersion": "0", "expressionType": "TAG",
	})
	response, err := a.askBroker(ctx, q.Broker, frame{Code: codePull, Fields: f})
	switch oldest, _ := strconv.ParseInt(response.Fields["minOffset"], 10, 64); {
	case refusedWith(err, codeOffsetMoved) && oldest > offset:
		return a.Read(ctx, group, q, oldest, limit)
	case refusedWith(err, codeOffsetMoved), refusedWith(err, codeEndOfQueue), refusedWith(err, codeTryAgain):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return incoming(decodeStored(response.Body), q.Broker), nil
	}
}

// ToolsGroup is a group that every broker has, for reading before Orderflow's own groups exist.
const ToolsGroup = "TOOLS_CONSUMER"

const scanPage = 512

// Scan hands over a queue's messages from one offset to just before another, in pages.
// Like Read, it leaves out those that the broker no longer has.
func (a *Admin) Scan(ctx context.Context, group string, q naming.Queue, offset, end int64, visit func([]event.Message) error) error {
	for offset < end {
		page, err := a.Read(ctx, group, q, offset, int(min(scanPage, end-offset)))
		page = slices.DeleteFunc(page, func(m event.Message) bool { return m.Position.Offset >= end })
		if err != nil || len(page) == 0 {
			return err
		}
		offset = page[len(page)-1].Position.Offset + 1
		if err := visit(page); err != nil {
			return err
		}
	}
	return nil
}

// Span returns the offsets between which a queue has the messages that were stored since a time.
func (a *Admin) Span(ctx context.Context, q naming.Queue, since event.Time) (first, end int64, err error) {
	end, err = a.MaxOffset(ctx, q)
	if err != nil {
		return 0, 0, err
	}
	first, err = a.OffsetAt(ctx, q, since)
	return first, end, err
}

// OffsetAt returns an offset from which a queue holds every message that was
// stored at or after t. A few earlier ones may come first.
func (a *Admin) OffsetAt(ctx context.Context, q naming.Queue, t event.Time) (int64, error) {
	f := queueFields(q)
	// RocketMQ 4.9 answers with any of the messages that are nearest in time, which
	// may be the middle of a batch. None that is wanted precedes those nearest to t-1.
	f["timestamp"] = strconv.FormatInt(int64(max(t-1, 0)), 10)
	return offsetOf(a.askBroker(ctx, q.Broker, frame{Code: codeOffsetAt, Fields: f}))
}

// Find returns a broker's newest messages with a key or id, at most 64.
func (a *Admin) Find(ctx context.Context, broker, topic, key string) ([]event.Message, error) {
	response, err := a.askBroker(ctx, broker, frame{Code: codeFindByKey, Fields: fields{
		"topic": topic, "key": key, "maxNum": "64", "beginTimestamp": "0", "endTimestamp": strconv.FormatInt(math.MaxInt64, 10),
	}})
	if refusedWith(err, codeNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	// The index matches on a hash alone.
	found := slices.DeleteFunc(decodeStored(response.Body), func(m *primitive.MessageExt) bool {
		return m.Topic != topic || m.MsgId != key && !slices.Contains(strings.Fields(m.GetKeys()), key)
	})
	return incoming(found, broker), nil
}
