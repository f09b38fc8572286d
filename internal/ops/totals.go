package ops

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"orderflow/internal/inbox"
	"orderflow/internal/service"
	"orderflow/internal/store"
)

const bucketsPerShard = 1024

// totalsCheck compares the frozen totals with the sum of the frozen orders.
//
// There may be millions of totals, so it does not keep them. It adds each order's
// share to one of a few checksums, and takes each stored total away again. Only
// the totals of a checksum that does not come to zero are then summed one by one.
type totalsCheck struct {
	*Deployment

	rules     map[string]service.Service
	seed      maphash.Seed
	checksums map[bucket]uint64
}

type bucket struct {
	service string
	shard   store.Shard
	index   uint64
}

// place is one shard's part of one total.
type place struct {
	bucket

	total service.Total
}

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

func (r *reconciler) newTotalsCheck() *totalsCheck {
	c := &totalsCheck{Deployment: r.Deployment, rules: map[string]service.Service{}, seed: maphash.MakeSeed(), checksums: map[bucket]uint64{}}
	for _, name := range r.Services() {
		if c.rules[name] = r.Rules(name); c.rules[name] == nil {
			r.Unchecked = append(r.Unchecked, name)
		}
	}
	return c
}

// locate returns a total's place, and its odd weight in the checksum.
func (c *totalsCheck) locate(name string, shard store.Shard, total service.Total) (place, uint64) {
	hash := maphash.Comparable(c.seed, total)
	return place{bucket{name, shard, hash >> 32 % bucketsPerShard}, total}, hash | 1
}

type tally func(at place, weight uint64, part inbox.Part)

func (c *totalsCheck) addOrders(ctx context.Context, page map[string][]string, progress func(int)) error {
	return c.eachShare(ctx, page, progress, func(at place, weight uint64, share inbox.Part) {
		c.checksums[at.bucket] += weight * uint64(share.Value)
	})
}

func (c *totalsCheck) eachShare(ctx context.Context, page map[string][]string, progress func(int), count tally) error {
	for _, s := range c.services {
		ids, rules := page[s.Service], c.rules[s.Service]
		if progress(len(ids)); rules == nil {
			continue
		}
		records, err := s.FrozenRecords(ctx, ids...)
		if err != nil {
			return err
		}
		for i := range records {
			shares, err := rules.Totals(records[i].State)
			if err != nil {
				return fmt.Errorf("the state of %q in %s: %w", ids[i], s.Service, err)
			}
			for _, share := range shares {
				at, weight := c.locate(s.Service, c.DB.ShardOf(ids[i]), share.Total)
				count(at, weight, inbox.Part{Total: share.Total, Value: share.By})
			}
		}
	}
	return nil
}

func (c *totalsCheck) eachStored(ctx context.Context, count tally) error {
	for _, s := range c.services {
		if c.rules[s.Service] == nil {
			continue
		}
		for _, shard := range c.DB.Shards {
			for part, err := range s.FrozenParts(ctx, shard) {
				if err != nil {
					return err
				}
				at, weight := c.locate(s.Service, shard, part.Total)
				count(at, weight, part)
			}
		}
	}
	return nil
}

// finish returns the wrong totals, once addOrders has had every order.
func (c *totalsCheck) finish(ctx context.Context) ([]wrongTotal, error) {
	suspect := map[bucket]bool{}
	err := c.eachStored(ctx, func(at place, weight uint64, part inbox.Part) {
		if c.checksums[at.bucket] -= weight * uint64(part.Value); part.Garbled {
			suspect[at.bucket] = true
		}
	})
	for b, checksum := range c.checksums {
		if checksum != 0 {
			suspect[b] = true
		}
	}
	if err != nil || len(suspect) == 0 {
		return nil, err
	}
	return c.examine(ctx, suspect)
}

func (c *totalsCheck) examine(ctx context.Context, suspect map[bucket]bool) (wrong []wrongTotal, err error) {
	found := map[place]wrongTotal{}
	gather := func(change func(*wrongTotal, inbox.Part)) tally {
		return func(at place, _ uint64, part inbox.Part) {
			if w := found[at]; suspect[at.bucket] {
				change(&w, part)
				found[at] = w
			}
		}
	}
	err = c.DB.RecordIDs(ctx, func(page map[string][]string) error {
		return c.eachShare(ctx, page, func(int) {}, gather(func(w *wrongTotal, share inbox.Part) { w.want += share.Value }))
	})
	if err == nil {
		err = c.eachStored(ctx, gather(func(w *wrongTotal, part inbox.Part) { w.stored = part }))
	}
	if err != nil {
		return nil, err
	}
	for at, w := range found {
		_, weight := c.locate(at.service, at.shard, at.total)
		c.checksums[at.bucket] -= weight * uint64(w.want-w.stored.Value)
		if w.want != w.stored.Value || w.stored.Garbled {
			services, _ := c.pick(at.service) // it came from that list
			w.service, w.shard, w.stored.Total = services[0], at.shard, at.total
			wrong = append(wrong, w)
		}
	}
	// A scan may list a key twice while Redis shrinks a table. Two scans would not do so alike.
	for b := range suspect {
		if c.checksums[b] != 0 {
			return nil, errors.New("two readings of the totals disagree; run it again")
		}
	}
	slices.SortFunc(wrong, func(a, b wrongTotal) int { return strings.Compare(a.String(), b.String()) })
	return wrong, nil
}
