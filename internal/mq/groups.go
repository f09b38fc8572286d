package mq

import (
	"context"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"

	"orderflow/internal/event"
	"orderflow/internal/naming"
)

func queueFields(q naming.Queue) fields {
	return fields{"topic": q.Topic, "queueId": strconv.Itoa(q.ID)}
}

func offsetOf(response frame, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(response.Fields["offset"], 10, 64)
}

// MaxOffset returns the offset that a queue's next message will have.
func (a *Admin) MaxOffset(ctx context.Context, q naming.Queue) (int64, error) {
	return offsetOf(a.askBroker(ctx, q.Broker, frame{Code: codeMaxOffset, Fields: queueFields(q)}))
}

// GroupOffset returns the offset of the first message that a group has not
// acknowledged.
func (a *Admin) GroupOffset(ctx context.Context, group string, q naming.Queue) (int64, error) {
	f := queueFields(q)
	f["consumerGroup"], f["setZeroIfNotFound"] = group, "false"
	offset, err := offsetOf(a.askBroker(ctx, q.Broker, frame{Code: codeGroupOffset, Fields: f}))
	if refusedWith(err, codeNotFound) {
		return 0, nil
	}
	return offset, err
}

// FirstUnread returns the first message that a group has not acknowledged, if there is one.
func (a *Admin) FirstUnread(ctx context.Context, group string, q naming.Queue) ([]event.Message, error) {
	offset, err := a.GroupOffset(ctx, group, q)
	if err != nil {
		return nil, err
	}
	return a.Read(ctx, group, q, offset, 1)
}

// Commit sets a group's offset.
func (a *Admin) Commit(ctx context.Context, group string, q naming.Queue, offset int64) error {
	f := queueFields(q)
	f["consumerGroup"], f["commitOffset"] = group, strconv.FormatInt(offset, 10)
	_, err := a.askBroker(ctx, q.Broker, frame{Code: codeCommitOffset, Fields: f})
	return err
}

// Members returns the client ids that a broker counts in a group, sorted.
func (a *Admin) Members(ctx context.Context, broker, group string) ([]string, error) {
	members, err := parseBody[struct {
		IDs []string `json:"consumerIdList"`
	}](a.askBroker(ctx, broker, frame{Code: codeMembers, Fields: fields{"consumerGroup": group}}))
	if refusedWith(err, codeSystemError) { // the broker's way to say "none"
		return nil, nil
	}
	return slices.Sorted(slices.Values(members.IDs)), err
}

// lock locks queues of one broker for a client, and reports whether it got all.
func (a *Admin) lock(ctx context.Context, group, clientID string, queues []naming.Queue) (bool, error) {
	locked, err := parseBody[struct {
		Queues []naming.Queue `json:"lockOKMQSet"`
	}](a.askAboutLocks(ctx, codeLock, group, clientID, queues))
	return len(locked.Queues) == len(queues), err
}

// unlock releases whichever of the queues the client holds. The broker checks
// only the id, so one client can do this for another.
func (a *Admin) unlock(ctx context.Context, group, clientID string, queues []naming.Queue) error {
	_, err := a.askAboutLocks(ctx, codeUnlock, group, clientID, queues)
	return err
}

func (a *Admin) askAboutLocks(ctx context.Context, code int, group, clientID string, queues []naming.Queue) (frame, error) {
	body, err := json.Marshal(struct {
		Group    string         `json:"consumerGroup"`
		ClientID string         `json:"clientId"`
		Queues   []naming.Queue `json:"mqSet"`
	}{group, clientID, queues})
	if err != nil {
		return frame{}, err
	}
	return a.askBroker(ctx, queues[0].Broker, frame{Code: code, Body: body})
}
