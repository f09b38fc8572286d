package mq

import (
	"context"
	"maps"
	"strconv"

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
	case refusedWith(err, codeOffsetMoved), refusedWith(err, codeEndOfQueue):
		return nil, nil
	case err != nil:
		return nil, err
	default:
		return incoming(primitive.DecodeMessage(response.Body), q.Broker), nil
	}
}
