package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
)

const actionField = "a"

// What operators do to held orders and commands, as the audit log names it.
const (
	Retry = "retry"
	Skip  = "skip"
)

// Operator is a person at work, and their stated reason.
type Operator struct {
	Name   string `json:"by"               cbor:"1,keyasint"`
	Reason string `json:"reason,omitempty" cbor:"2,keyasint,omitempty"`
}

// Did starts the record of an action.
func (o Operator) Did(what string) Action { return Action{Operator: o, What: what} }

// Action is an entry of the audit log.
type Action struct {
	Operator

	// Time is set on reading, from the entry's id.
	Time    event.Time `json:"time"              cbor:"-"`
	What    string     `json:"action"            cbor:"3,keyasint"`
	Service string     `json:"service,omitempty" cbor:"4,keyasint,omitempty"`
	OrderID string     `json:"orderId,omitempty" cbor:"5,keyasint,omitempty"`
	// Subject is the event, dead letter or total that was acted on.
	Subject string `json:"subject,omitempty" cbor:"6,keyasint,omitempty"`
	// Body holds the bytes of a message that was skipped.
	Body []byte `json:"bodyBase64,omitempty" cbor:"7,keyasint,omitempty"`
}

// Record adds an action to the audit log, together with what it did. It leaves
// out a message's metadata, since retention does not reach the log.
func (tx *Tx) Record(a Action) {
	a.Body = event.WithoutMetadata(a.Body)
	tx.Append(tx.Shard.Audit(), actionField, Encode(&a))
}

// Audit reads the latest actions, newest first.
func (db *DB) Audit(ctx context.Context, limit int) ([]Action, error) {
	replies, err := EachShard(ctx, db, db.Shards, func(pipe redis.Pipeliner, shard Shard) *redis.XMessageSliceCmd {
		return pipe.XRevRangeN(ctx, shard.Audit(), "+", "-", int64(limit))
	})
	if err != nil {
		return nil, err
	}
	var actions []Action
	for _, reply := range replies {
		for _, entry := range reply.Val() {
			var a Action
			stored, _ := entry.Values[actionField].(string)
			if err := Decode([]byte(stored), &a); err != nil {
				return nil, err
			}
			a.Time = EntryIDOf(entry).Time
			actions = append(actions, a)
		}
	}
	slices.SortStableFunc(actions, func(a, b Action) int { return cmp.Compare(b.Time, a.Time) })
	return actions[:min(limit, len(actions))], nil
}

// Record adds an action that concerns no one order to the audit log.
func (db *DB) Record(ctx context.Context, a Action) error {
	return db.Write(ctx, db.Shards[0], func(tx *Tx) { tx.Record(a) })
}
