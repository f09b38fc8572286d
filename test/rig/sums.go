package rig

import "cmp"

// Sums are the totals that the accepted steps should lead to.
type Sums struct {
	Pending, Balance             map[string]int64 // by user
	Reserved, Shipped, Restocked map[string]int64 // by SKU
	Money                        map[string]Money // by currency
}

// Money holds the balances of one currency. Earned is the revenue less its refunds.
type Money struct{ Cash, Deferred, Receivable, Owed, Earned int64 }

// SumUp works out the totals of the orders.
func SumUp(orders []*Order) Sums {
	sums := Sums{map[string]int64{}, map[string]int64{}, map[string]int64{}, map[string]int64{}, map[string]int64{}, map[string]Money{}}
	for _, o := range orders {
		if len(o.EventIDs) > 0 {
			create, f := o.Steps[0], FactsOf(o.Accepted())
			sums.addPoints(create.UserID, f)
			sums.addMoney(cmp.Or(create.Currency, "CNY"), f)
			sums.addStock(f)
		}
	}
	return sums
}

func (s Sums) addPoints(user string, f *Facts) {
	var pending, balance int64
	switch points := f.Price / 100; {
	case f.Did["pay"]:
		balance = points - points*f.Refunded/max(1, f.Price)
	case !f.CalledOff():
		pending = points
	}
	s.Pending[user] += pending
	s.Balance[user] += balance
}

func (s Sums) addMoney(currency string, f *Facts) {
	if booked := f.Did["overpay"] || f.Price > 0 && (f.Did["pay"] || f.Did["receive"]); !booked {
		return
	}
	m, kept := s.Money[currency], f.Price-f.Refunded
	switch {
	case f.Did["pay"] && (f.Did["receive"] || f.Emptied()):
		m.Cash, m.Earned = m.Cash+kept, m.Earned+kept
	case f.Did["pay"]:
		m.Cash, m.Deferred = m.Cash+kept, m.Deferred+kept
	case f.Did["receive"] && !f.CalledOff():
		m.Receivable, m.Earned = m.Receivable+kept, m.Earned+kept
	}
	for _, owed := range f.Owed {
		m.Cash, m.Owed = m.Cash+owed, m.Owed+owed
	}
	s.Money[currency] = m
}

func (s Sums) addStock(f *Facts) {
	for sku, unshipped := range f.Unshipped {
		s.Shipped[sku] += f.Shipped[sku]
		s.Restocked[sku] += f.Restocked[sku]
		if (f.Did["pay"] || f.OnDelivery) && !f.CalledOff() && !f.FullyRefunded {
			s.Reserved[sku] += unshipped
		}
	}
}
