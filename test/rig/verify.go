package rig

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"orderflow/internal/api"
	"orderflow/internal/inbox"
	"orderflow/internal/service/finance"
	"orderflow/internal/service/points"
	"orderflow/internal/service/warehouse"
)

// Verify compares what the services hold now with the accepted steps.
func (s *Shop) Verify() error {
	for _, service := range s.d.Services {
		if err := s.verifyReceipts(service); err != nil {
			return fmt.Errorf("%s: %w", service, err)
		}
	}
	return s.verifyEffects(map[string]func(Sums) error{"notification": s.verifyMessages})
}

// VerifyTotals is the part of Verify that does not depend on the events' order.
func (s *Shop) VerifyTotals() error { return s.verifyEffects(map[string]func(Sums) error{}) }

func (s *Shop) verifyEffects(checks map[string]func(Sums) error) error {
	sums := SumUp(s.Orders)
	checks["points"], checks["warehouse"], checks["finance"] = s.verifyPoints, s.verifyStock, s.verifyLedger
	for _, service := range s.d.Services {
		if verify := checks[service]; verify != nil {
			if err := verify(sums); err != nil {
				return fmt.Errorf("%s: %w", service, err)
			}
		}
	}
	return nil
}

func (s *Shop) verifyReceipts(service string) error {
	data := inbox.NewStore(s.d.DB, service)
	for chunk := range slices.Chunk(s.Orders, 5000) {
		ids := make([]string, len(chunk))
		for i, o := range chunk {
			ids[i] = o.ID()
		}
		records, err := data.Records(s.d.T.Context(), ids...)
		if err != nil {
			return err
		}
		for i, record := range records {
			var handled []string
			for _, receipt := range record.Receipts {
				handled = append(handled, string(receipt.EventID))
			}
			if !slices.Equal(handled, chunk[i].EventIDs) || len(record.Waiting) > 0 {
				return fmt.Errorf("order %s: handled %v with %d waiting, but accepted %v", ids[i], handled, len(record.Waiting), chunk[i].EventIDs)
			}
		}
	}
	stats, err := data.Stats(s.d.T.Context())
	return cmp.Or(err, Expect(stats.Handled == int64(s.Events()) && stats.Waiting+stats.Early == 0,
		"%d events were accepted, but the counts are %+v", s.Events(), stats))
}

// Get reads from the API.
func Get[T any](d *Deployment, path string) (T, error) {
	reply, _, err := api.Call[T](d.T.Context(), d.Client(), http.MethodGet, path, nil)
	return reply, err
}

func (s *Shop) verifyPoints(sums Sums) error {
	for user := range sums.Pending {
		got, err := Get[points.Account](s.d, "/api/users/"+url.PathEscape(user)+"/points")
		if want := (points.Account{UserID: user, Pending: sums.Pending[user], Balance: sums.Balance[user]}); err != nil || got != want {
			return cmp.Or(err, fmt.Errorf("got %+v, want %+v", got, want))
		}
	}
	return nil
}

func (s *Shop) verifyStock(sums Sums) error {
	for sku := range sums.Shipped {
		got, err := Get[warehouse.Stock](s.d, "/api/stock/"+url.PathEscape(sku))
		if err != nil || got.Reserved != sums.Reserved[sku] || got.Shipped != sums.Shipped[sku] || got.Restocked != sums.Restocked[sku] {
			return cmp.Or(err, fmt.Errorf("got %+v, want %d reserved, %d shipped and %d restocked",
				got, sums.Reserved[sku], sums.Shipped[sku], sums.Restocked[sku]))
		}
	}
	return nil
}

func (s *Shop) verifyLedger(sums Sums) error {
	ledger, err := Get[finance.Ledger](s.d, "/api/ledger")
	for currency, books := range ledger.Currencies {
		balance := func(account string) int64 { return books.Accounts[account].Balance }
		got := Money{
			Cash: balance("cash"), Deferred: balance("deferred_revenue"), Receivable: balance("receivable"),
			Owed: balance("owed_to_buyers"), Earned: balance("revenue") - balance("refunds"),
		}
		if books.Debit != books.Credit || got != sums.Money[currency] {
			return fmt.Errorf("%s: got %+v, want %+v", currency, books, sums.Money[currency])
		}
	}
	return cmp.Or(err, Expect(len(ledger.Currencies) == len(sums.Money), "the ledger is %+v, but the money is %v", ledger, sums.Money))
}

// verifyMessages wants one in-app message for each event but the shop's own, in sequence.
func (s *Shop) verifyMessages(sums Sums) error {
	told := map[string][]string{} // event ids by order, newest first
	for user := range sums.Pending {
		for cursor, more := "", true; more; more = cursor != "" {
			page, err := Get[inbox.Page](s.d, "/api/users/"+url.PathEscape(user)+"/messages?limit=500&cursor="+cursor)
			if err != nil {
				return err
			}
			for _, m := range page.Messages {
				told[m.OrderID] = append(told[m.OrderID], string(m.EventID))
			}
			cursor = page.Next
		}
	}
	for _, o := range s.Orders {
		var want []string
		for i, id := range slices.Backward(o.EventIDs) {
			if o.Steps[i].Action != "event" {
				want = append(want, id)
			}
		}
		if !slices.Equal(told[o.ID()], want) {
			return fmt.Errorf("order %s: messages for %v, not %v", o.ID(), told[o.ID()], want)
		}
		delete(told, o.ID())
	}
	return Expect(len(told) == 0, "messages for orders that were never accepted: %v", told)
}
