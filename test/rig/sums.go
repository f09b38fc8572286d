package rig

import "cmp"

// Sums are the totals that the accepted steps should lead to.
type Sums struct {
	Pending, Balance  map[string]int64 // by user
	Reserved, Shipped map[string]int64 // by SKU
	Cash, Deferred    map[string]int64 // by currency
}

// SumUp works out the totals of the orders.
func SumUp(orders []*Order) Sums {
	sums := Sums{map[string]int64{}, map[string]int64{}, map[string]int64{}, map[string]int64{}, map[string]int64{}, map[string]int64{}}
	for _, o := range orders {
		if len(o.EventIDs) > 0 {
			sums.add(o.Accepted())
		}
	}
	return sums
}

// facts are what an order's steps come to.
type facts struct {
	did      map[string]bool
	refunded int64
	shipped  map[string]int64
}

func factsOf(steps []Step) facts {
	f := facts{did: map[string]bool{}, shipped: map[string]int64{}}
	for _, step := range steps {
		f.did[step.Action] = true
		f.refunded += step.Amount
		if step.Action == "ship" {
			for _, item := range step.Items {
				f.shipped[item.SKU] += item.Quantity
			}
		}
	}
	return f
}

func (s Sums) add(steps []Step) {
	create, f := steps[0], factsOf(steps)
	user, amount := create.UserID, *create.PayAmount
	var pending, balance int64
	switch points := amount / 100; {
	case f.did["pay"]:
		balance = points - points*f.refunded/max(1, amount)
	case !f.did["cancel"] && !f.did["close"]:
		pending = points
	}
	s.Pending[user] += pending
	s.Balance[user] += balance

	if currency := cmp.Or(create.Currency, "CNY"); f.did["pay"] && amount > 0 {
		s.Cash[currency] += amount - f.refunded
		if !f.did["receive"] {
			s.Deferred[currency] += amount - f.refunded
		}
	}
	for _, item := range create.Items {
		s.Shipped[item.SKU] += f.shipped[item.SKU]
		if f.did["pay"] && (f.refunded < amount || amount == 0) {
			s.Reserved[item.SKU] += item.Quantity - f.shipped[item.SKU]
		}
	}
}
