package inbox

import (
	"context"
	"fmt"
	"iter"

	"github.com/cespare/xxhash/v2"

	"orderflow/internal/event"
	"orderflow/internal/store"
)

// DeadLetter is a message that is not a usable event.
type DeadLetter struct {
	Message event.Message `cbor:"1,keyasint"`
	Cause   string        `cbor:"2,keyasint"`
	Time    event.Time    `cbor:"3,keyasint"`
}

// ID names the letter by its place on the broker and its bytes, so a message
// that is delivered again makes no second letter.
func (d DeadLetter) ID() string {
	m := d.Message
	return fmt.Sprintf("dead_%016x", xxhash.Sum64(fmt.Appendf(nil, "%v %s", m.Position, m.Body)))
}

func (e edit) bury(m event.Message, cause error) *DeadLetter {
	letter := &DeadLetter{Message: m, Cause: cause.Error(), Time: e.tx.Now}
	e.tx.SetField(e.keys.Dead(), letter.ID(), string(store.Encode(letter)))
	return letter
}

// Buried is a dead letter, and the shard that keeps it.
type Buried struct {
	DeadLetter

	shard store.Shard
}

// DeadLetters lists the service's dead letters.
func (s *Store) DeadLetters(ctx context.Context) iter.Seq2[Buried, error] {
	return func(yield func(Buried, error) bool) {
		for _, shard := range s.db.Shards {
			for field, err := range s.db.Fields(ctx, s.shards[shard.Index].Dead()) {
				letter := Buried{shard: shard}
				if err == nil {
					err = store.Decode([]byte(field.Value), &letter.DeadLetter)
				}
				if !yield(letter, err) || err != nil {
					return
				}
			}
		}
	}
}

// Revive hands a dead letter to the service again, if it can be read now, as
// it may after a change of settings. If not, it returns why.
func (s *Store) Revive(ctx context.Context, letter Buried, by store.Operator) (stillDead, err error) {
	a := s.arrive(letter.Message)
	if a.err != nil {
		return a.err, nil
	}
	err = s.update([]string{a.orderID()}, func(_ int, e edit) {
		if _, stillDead = e.seen(&a.event); stillDead == nil {
			e.deliver(&a)
		}
	})[0]
	if err != nil || stillDead != nil {
		return stillDead, err
	}
	return nil, s.exhume(ctx, letter, by.Did(ActionRetry))
}

// Discard removes a dead letter. Its bytes stay in the audit log.
func (s *Store) Discard(ctx context.Context, letter Buried, by store.Operator) error {
	action := by.Did(ActionSkip)
	action.Body = letter.Message.Body
	return s.exhume(ctx, letter, action)
}

func (s *Store) exhume(ctx context.Context, letter Buried, action store.Action) error {
	action.Service, action.OrderID, action.Subject = s.Service, letter.Message.Key, letter.ID()
	return s.db.Write(ctx, letter.shard, func(tx *store.Tx) {
		tx.DeleteField(s.shards[letter.shard.Index].Dead(), letter.ID())
		tx.Record(action)
	})
}
