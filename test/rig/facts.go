package rig

import "maps"

// Facts are what an order's steps come to.
type Facts struct {
	// Did holds the actions that the order has had.
	Did             map[string]bool
	Price, Refunded int64
	OnDelivery      bool
	FullyRefunded   bool
	// These count pieces by SKU. WithBuyer is what was shipped and not taken back.
	Unshipped, Shipped, WithBuyer, Restocked map[string]int64
	// Owed holds what is left to return of each overpayment.
	Owed map[string]int64
}

// FactsOf works out the facts. Each step must be legal, and state its items and its amount.
func FactsOf(steps []Step) *Facts {
	f := &Facts{
		Did: map[string]bool{}, OnDelivery: steps[0].PayOnDelivery, Owed: map[string]int64{},
		Unshipped: map[string]int64{}, Shipped: map[string]int64{}, WithBuyer: map[string]int64{}, Restocked: map[string]int64{},
	}
	for _, step := range steps {
		f.Did[step.Action] = true
		switch step.Action {
		case "create", "amend":
			f.setTerms(step)
		case "ship":
			for _, item := range step.Items {
				f.Unshipped[item.SKU] -= item.Quantity
				f.Shipped[item.SKU] += item.Quantity
				f.WithBuyer[item.SKU] += item.Quantity
			}
		case "cancel":
			if step.Restock {
				f.Restocked = maps.Clone(f.WithBuyer)
				clear(f.WithBuyer)
			}
		case "overpay":
			f.Owed[step.PaymentID] = *step.Amount
		case "refund":
			f.refund(step)
		}
	}
	return f
}

// CalledOff reports whether the order ended unpaid.
func (f *Facts) CalledOff() bool { return f.Did["cancel"] || f.Did["close"] && !f.Did["pay"] }

// Emptied reports whether every item was refunded before any was shipped.
func (f *Facts) Emptied() bool {
	return len(f.Unshipped) > 0 && !f.Did["ship"] && Pieces(f.Unshipped) == 0
}

// Pieces sums a count by SKU.
func Pieces(bySKU map[string]int64) (sum int64) {
	for _, n := range bySKU {
		sum += n
	}
	return sum
}

func (f *Facts) setTerms(step Step) {
	if step.PayAmount != nil {
		f.Price = *step.PayAmount
	}
	if step.Items != nil {
		clear(f.Unshipped)
	}
	for _, item := range step.Items {
		f.Unshipped[item.SKU] += item.Quantity
	}
}

func (f *Facts) refund(step Step) {
	if step.PaymentID != "" {
		f.Owed[step.PaymentID] -= *step.Amount
		return
	}
	for _, item := range step.Items {
		for range item.Quantity {
			if f.Unshipped[item.SKU] > 0 && !f.FullyRefunded && !f.CalledOff() {
				f.Unshipped[item.SKU]--
				continue
			}
			f.WithBuyer[item.SKU]--
			if step.Restock {
				f.Restocked[item.SKU]++
			}
		}
	}
	f.Refunded += *step.Amount
	if f.Price > 0 {
		f.FullyRefunded = f.Refunded == f.Price
	} else if step.Items == nil || !f.Did["ship"] && Pieces(f.Unshipped) == 0 {
		f.FullyRefunded = true
	}
}
