package ops

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"orderflow/internal/inbox"
	"orderflow/internal/service"
	"orderflow/internal/store"
)

const checksums = 4096

type wrongTotal struct {
	service *inbox.Store
	shard   store.Shard
	stored  inbox.Part
	want    int64
}

func (w wrongTotal) String() string {
	if w.stored.Garbled {
		return fmt.Sprintf("%s of %s is not a number in shard %d", w.stored.Total.Name, w.stored.Total.Of, w.shard.Index)
	}
	return fmt.Sprintf("%s of %s is off by %+d: shard %d has %d, and its orders sum to %d",
		w.stored.Total.Name, w.stored.Total.Of, w.stored.Value-w.want, w.shard.Index, w.stored.Value, w.want)
}

// wrongTotals compares the frozen totals with the sum of the frozen orders.
func (r *reconciler) wrongTotals(ctx context.Context) (wrong []wrongTotal, err error) {
	for _, s := range r.services {
		rules := r.Rules(s.Service)
		if rules == nil {
			r.Unchecked = append(r.Unchecked, s.Service)
			continue
		}
		for _, shard := range r.DB.Shards {
			found, err := (&books{s, shard, rules, r.Progress}).check(ctx)
			if err != nil {
				return nil, err
			}
			wrong = append(wrong, found...)
		}
	}
	slices.SortFunc(wrong, func(a, b wrongTotal) int { return strings.Compare(a.String(), b.String()) })
	return wrong, nil
}

// books are one service's orders and totals in one shard.
type books struct {
	service  *inbox.Store
	shard    store.Shard
	rules    service.Service
	progress func(records int)
}

// check does not keep the totals, of which there may be millions. It adds each
// order's share to one of a few checksums, and takes each stored total away again.
// Only the totals of a checksum that does not come to zero are summed one by one.
func (b *books) check(ctx context.Context) (wrong []wrongTotal, err error) {
	var sums [checksums]uint64
	seed := maphash.MakeSeed()
	place := func(total service.Total) (sum *uint64, weight uint64) {
		hash := maphash.Comparable(seed, total)
		return &sums[hash>>32%checksums], hash | 1
	}
	add := func(total service.Total, n int64) {
		sum, weight := place(total)
		*sum += weight * uint64(n)
	}
	err = b.read(ctx, add, func(part inbox.Part) {
		if add(part.Total, -part.Value); part.Garbled {
			add(part.Total, 1<<62) // no real difference cancels this out
		}
	})
	if err != nil || sums == [checksums]uint64{} {
		return nil, err
	}

	suspects := map[service.Total]wrongTotal{}
	note := func(total service.Total, change func(*wrongTotal)) {
		if sum, _ := place(total); *sum != 0 {
			w := suspects[total]
			change(&w)
			w.service, w.shard, w.stored.Total = b.service, b.shard, total
			suspects[total] = w
		}
	}
	b.progress = func(int) {}
	err = b.read(ctx,
		func(total service.Total, n int64) { note(total, func(w *wrongTotal) { w.want += n }) },
		func(part inbox.Part) { note(part.Total, func(w *wrongTotal) { w.stored = part }) })
	for _, w := range suspects {
		if w.want != w.stored.Value || w.stored.Garbled {
			wrong = append(wrong, w)
		}
	}
	return wrong, err
}

// read goes over each order's shares, and then the stored totals. A scan lists a
// field twice only if its hash shrinks, and these never do.
func (b *books) read(ctx context.Context, share service.Adder, stored func(inbox.Part)) error {
	for ids, err := range b.service.IDs(ctx, b.shard) {
		var records []inbox.Record
		if b.progress(len(ids)); err == nil {
			records, err = b.service.FrozenRecords(ctx, ids...)
		}
		if err != nil {
			return err
		}
		for i := range records {
			changes, err := b.rules.Totals(records[i].State)
			if err != nil {
				return fmt.Errorf("the state of %q in %s: %w", ids[i], b.service.Service, err)
			}
			for _, c := range changes {
				share(c.Total, c.By)
			}
		}
	}
	for part, err := range b.service.FrozenParts(ctx, b.shard) {
		if err != nil {
			return err
		}
		stored(part)
	}
	return nil
}
