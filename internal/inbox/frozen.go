package inbox

import (
	"context"
	"fmt"
	"iter"
	"strconv"

	"orderflow/internal/service"
	"orderflow/internal/store"
)

// FrozenRecords is Records as of the running store.Snapshot.
func (s *Store) FrozenRecords(ctx context.Context, orderIDs ...string) ([]Record, error) {
	return s.table.GetFrozen(ctx, orderIDs...)
}

// Part is one shard's part of a total.
type Part struct {
	Total service.Total
	Value int64
	// Garbled marks one that is not a number.
	Garbled bool
}

// FrozenParts lists a shard's totals as of the running store.Snapshot.
func (s *Store) FrozenParts(ctx context.Context, shard store.Shard) iter.Seq2[Part, error] {
	return func(yield func(Part, error) bool) {
		for field, err := range s.db.Fields(ctx, s.shards[shard.Index].FrozenTotals()) {
			part := Part{Total: totalOf(field.Name)}
			part.Value, _ = strconv.ParseInt(field.Value, 10, 64)
			if part.Garbled = strconv.FormatInt(part.Value, 10) != field.Value; part.Garbled {
				part.Value = 0
			}
			if !yield(part, err) {
				return
			}
		}
	}
}

// Correct moves a part from what it was to what it should have been, with a
// record. Changes since then are kept.
func (s *Store) Correct(ctx context.Context, shard store.Shard, was Part, want int64, by store.Operator) error {
	action := by.Did("repair")
	action.Service = s.Service
	action.Subject = fmt.Sprintf("%s of %s in shard %d, from %d to %d", was.Total.Name, was.Total.Of, shard.Index, was.Value, want)
	return s.db.Write(ctx, shard, func(tx *store.Tx) {
		key, field := s.shards[shard.Index].Totals(), totalField(was.Total)
		if was.Garbled { // nothing can have added to it
			tx.SetField(key, field, strconv.FormatInt(want, 10))
		} else {
			tx.Add(key, field, want-was.Value)
		}
		tx.Record(action)
	})
}
