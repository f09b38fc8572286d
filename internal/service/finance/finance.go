// Package finance keeps a double-entry ledger for each currency.
package finance

import (
	"context"
	"strings"

	"orderflow/internal/event"
	"orderflow/internal/service"
)

// Name is the service's name in settings and groups.
const Name = "finance"

// The accounts. Money is deferred revenue until the buyer has the goods.
const (
	Cash            = "cash"
	DeferredRevenue = "deferred_revenue"
	Revenue         = "revenue"
	Refunds         = "refunds"
	// Receivable is what buyers owe for goods that they have, with payment on delivery.
	Receivable = "receivable"
	// OwedToBuyers is what they have overpaid.
	OwedToBuyers = "owed_to_buyers"
)

const debit, credit = "debit", "credit"

// book holds the sum of each kind of entry that an order has made.
type book struct {
	Currency       string `cbor:"1,keyasint,omitempty"`
	Paid           int64  `cbor:"2,keyasint,omitempty"`
	Recognised     int64  `cbor:"3,keyasint,omitempty"`
	RefundedBefore int64  `cbor:"4,keyasint,omitempty"` // out of deferred revenue
	RefundedAfter  int64  `cbor:"5,keyasint,omitempty"` // out of revenue

	// Billed is revenue from goods that were received before they were paid for. It is
	// then Collected, or else Reversed by a cancellation.
	Billed    int64 `cbor:"6,keyasint,omitempty"`
	Collected int64 `cbor:"7,keyasint,omitempty"`
	Reversed  int64 `cbor:"8,keyasint,omitempty"`

	Overpaid int64 `cbor:"9,keyasint,omitempty"`
	PaidBack int64 `cbor:"10,keyasint,omitempty"`
}

// New returns the service.
func New() service.Service {
	return service.New(service.Rules[book]{Handle: handle, Totals: totals})
}

func handle(b *book, e event.Event, _ *service.Effects) error {
	d := &e.Data
	switch e.Type {
	case event.OrderPaid:
		b.pay(d)
	case event.OrderReceived:
		b.receive(d)
	case event.OrderCancelled:
		b.Reversed = b.Billed - b.Collected
	case event.OrderRefunded:
		before := min(d.Amount, b.deferred())
		b.RefundedBefore += before
		b.RefundedAfter = min(b.RefundedAfter+d.Amount-before, b.Recognised+b.Collected)
		if d.Emptied { // no receipt will follow, and what the shop keeps is a fee
			b.Recognised += b.deferred()
		}
	case event.OrderOverpaid:
		b.Currency = d.Currency
		b.Overpaid += d.Amount
	case event.OrderOverpaymentReturned:
		b.PaidBack = min(b.PaidBack+d.Amount, b.Overpaid)
	default:
	}
	return nil
}

func (b *book) deferred() int64 { return b.Paid - b.Recognised - b.RefundedBefore }

func (b *book) pay(d *event.Data) {
	b.Currency = d.Currency
	if b.Billed > 0 {
		b.Collected = b.Billed
	} else {
		b.Paid = d.PayAmount
	}
}

func (b *book) receive(d *event.Data) {
	if d.PayOnDelivery && b.Paid == 0 {
		b.Currency, b.Billed = d.Currency, d.PayAmount
	} else {
		b.Recognised += b.deferred()
	}
}

// totals posts every amount to both sides, so the ledger cannot but balance.
func totals(b *book, add service.Adder) {
	post := func(from, to string, amount int64) {
		if amount != 0 {
			add(service.Total{Name: debit, Of: b.Currency + " " + from}, amount)
			add(service.Total{Name: credit, Of: b.Currency + " " + to}, amount)
		}
	}
	post(Cash, DeferredRevenue, b.Paid)
	post(DeferredRevenue, Revenue, b.Recognised)
	post(DeferredRevenue, Cash, b.RefundedBefore)
	post(Refunds, Cash, b.RefundedAfter)
	post(Receivable, Revenue, b.Billed)
	post(Cash, Receivable, b.Collected)
	post(Refunds, Receivable, b.Reversed)
	post(Cash, OwedToBuyers, b.Overpaid)
	post(OwedToBuyers, Cash, b.PaidBack)
}

// Ledger is the totals of every account, by currency.
type Ledger struct {
	Currencies map[string]*Books `json:"currencies"`
}

// Books is the accounts of one currency. Debit and Credit are always equal.
type Books struct {
	Debit    int64              `json:"debit"`
	Credit   int64              `json:"credit"`
	Accounts map[string]Account `json:"accounts"`
}

// Account is one account. Its balance is positive on its normal side.
type Account struct {
	Debit   int64 `json:"debit"`
	Credit  int64 `json:"credit"`
	Balance int64 `json:"balance"`
}

var normalSign = map[string]int64{Cash: 1, Refunds: 1, Receivable: 1, DeferredRevenue: -1, Revenue: -1, OwedToBuyers: -1}

// ReadLedger reads the ledger.
func ReadLedger(ctx context.Context, from service.Reader) (Ledger, error) {
	sums, err := from.AllTotals(ctx)
	ledger := Ledger{map[string]*Books{}}
	for total := range sums {
		currency, _, _ := strings.Cut(total.Of, " ")
		books := &Books{Accounts: map[string]Account{}}
		for name, sign := range normalSign {
			of := currency + " " + name
			a := Account{Debit: sums[service.Total{Name: debit, Of: of}], Credit: sums[service.Total{Name: credit, Of: of}]}
			a.Balance = sign * (a.Debit - a.Credit)
			books.Accounts[name], books.Debit, books.Credit = a, books.Debit+a.Debit, books.Credit+a.Credit
		}
		ledger.Currencies[currency] = books
	}
	return ledger, err
}
