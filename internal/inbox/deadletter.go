package inbox

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
	"orderflow/internal/store"
)

const deadPrefix = "dead_"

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
	return fmt.Sprintf("%s%016x", deadPrefix, xxhash.Sum64(fmt.Appendf(nil, "%v %s", m.Position, m.Body)))
}

func (d DeadLetter) listing() string { return d.Message.Key + "\x00" + d.ID() }

func (e edit) bury(m event.Message, cause error) *DeadLetter {
	letter := &DeadLetter{Message: m, Cause: cause.Error(), Time: e.tx.Now}
	e.tx.SetField(e.keys.Dead(), letter.ID(), string(store.Encode(letter)))
	e.tx.Index(e.keys.DeadByKey(), letter.listing(), 0)
	return letter
}

// Buried is a dead letter, and the shard that keeps it.
type Buried struct {
	DeadLetter

	shard store.Shard
}

// DeadLetters lists the service's dead letters: all, or those with an id or a message key.
func (s *Store) DeadLetters(ctx context.Context, idOrKey string) iter.Seq2[Buried, error] {
	return func(yield func(Buried, error) bool) {
		for _, shard := range s.db.Shards {
			fields := s.db.Fields(ctx, s.shards[shard.Index].Dead())
			if idOrKey != "" {
				fields = s.findDead(ctx, s.shards[shard.Index], idOrKey)
			}
			for field, err := range fields {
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

func (s *Store) findDead(ctx context.Context, keys store.InboxKeys, idOrKey string) iter.Seq2[store.Field, error] {
	return func(yield func(store.Field, error) bool) {
		prefix := idOrKey + "\x00"
		ids, err := s.db.ZRangeArgs(ctx, redis.ZRangeArgs{Key: keys.DeadByKey(), ByLex: true, Start: "[" + prefix, Stop: "(" + prefix + "\xff"}).Result()
		if strings.HasPrefix(idOrKey, deadPrefix) {
			ids = append(ids, idOrKey)
		}
		for i := 0; i < len(ids) && err == nil; i++ {
			field := store.Field{Name: strings.TrimPrefix(ids[i], prefix)}
			if field.Value, err = s.db.HGet(ctx, keys.Dead(), field.Name).Result(); errors.Is(err, redis.Nil) {
				err = nil
			} else if err == nil && !yield(field, nil) {
				return
			}
		}
		if err != nil {
			yield(store.Field{}, err)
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
	return nil, s.Retried(ctx, letter, by)
}

// Retried removes a dead letter whose message has been taken in.
func (s *Store) Retried(ctx context.Context, letter Buried, by store.Operator) error {
	return s.exhume(ctx, letter, by.Did(store.Retry))
}

// Discard removes a dead letter. Its bytes, less any metadata, stay in the audit log.
func (s *Store) Discard(ctx context.Context, letter Buried, by store.Operator) error {
	action := by.Did(store.Skip)
	action.Body = letter.Message.Body
	return s.exhume(ctx, letter, action)
}

func (s *Store) exhume(ctx context.Context, letter Buried, action store.Action) error {
	action.Service, action.OrderID, action.Subject = s.Service, letter.Message.Key, letter.ID()
	return s.db.Write(ctx, letter.shard, func(tx *store.Tx) {
		tx.DeleteField(s.shards[letter.shard.Index].Dead(), letter.ID())
		tx.Unindex(s.shards[letter.shard.Index].DeadByKey(), letter.listing())
		tx.Record(action)
	})
}
