package ops

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"orderflow/internal/inbox"
	"orderflow/internal/service"
)

// Rebuilt is one total, summed over the selected orders.
type Rebuilt struct {
	service.Total

	Service string `json:"service"`
	// Replayed is what today's handlers give from empty state; Stored is what the orders have now.
	Replayed int64 `json:"replayed"`
	Stored   int64 `json:"stored"`
}

type rebuild struct {
	service *inbox.Store
	rules   service.Service
	records map[string]*inbox.Record
	totals  map[service.Total]Rebuilt
}

// Rebuild runs the selected events through today's handlers from empty state,
// with calls off, and writes nothing. From the history it takes each selected
// order whole, since a part of a life has no totals to compare.
func (d *Deployment) Rebuild(ctx context.Context, r Replay) ([]Rebuilt, error) {
	services, err := d.pick(r.Service)
	if err != nil {
		return nil, err
	}
	var builds []*rebuild
	for _, s := range services {
		if rules := d.Rules(s.Service); rules != nil {
			builds = append(builds, &rebuild{s, rules, map[string]*inbox.Record{}, map[service.Total]Rebuilt{}})
		}
	}
	sumUp := func() (err error) {
		for _, b := range builds {
			err = cmp.Or(err, b.sumUp(ctx))
		}
		return err
	}
	err = d.eachPicked(ctx, r.Selection, func(page []picked) error {
		r.Progress(len(page))
		for _, b := range builds {
			rehearsal := d.rehearse(b.service)
			for _, p := range page {
				b.records[p.orderID] = cmp.Or(b.records[p.orderID], new(inbox.Record))
				rehearsal.Play(b.records[p.orderID], p.message)
			}
		}
		if r.FromBroker { // an order's other events may be on any queue
			return nil
		}
		return sumUp()
	})
	if err == nil {
		err = sumUp()
	}
	var all []Rebuilt
	for _, b := range builds {
		all = slices.AppendSeq(all, maps.Values(b.totals))
	}
	slices.SortFunc(all, func(a, b Rebuilt) int {
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Of, b.Of))
	})
	return all, err
}

// sumUp adds the records at hand to the totals, and forgets them.
func (b *rebuild) sumUp(ctx context.Context) error {
	const pageSize = 512
	defer clear(b.records)
	for ids := range slices.Chunk(slices.Collect(maps.Keys(b.records)), pageSize) {
		stored, err := b.service.Records(ctx, ids...)
		if err != nil {
			return err
		}
		for i, id := range ids {
			if len(b.records[id].Receipts) == 0 { // its beginning was not selected, or is gone
				continue
			}
			err := cmp.Or(
				b.add(b.records[id].State, func(t *Rebuilt, n int64) { t.Replayed += n }),
				b.add(stored[i].State, func(t *Rebuilt, n int64) { t.Stored += n }),
			)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *rebuild) add(state []byte, to func(*Rebuilt, int64)) error {
	shares, err := b.rules.Totals(state)
	for _, share := range shares {
		total := b.totals[share.Total]
		total.Total, total.Service = share.Total, b.service.Service
		to(&total, share.By)
		b.totals[share.Total] = total
	}
	return err
}
