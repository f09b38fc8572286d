package rig

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/inbox"
	"orderflow/internal/outbox"
	"orderflow/internal/service/points"
	"orderflow/internal/service/warehouse"
)

// Check is the standard check. It waits until everything has drained, and then
// fails the test unless each accepted event, and nothing else, took effect
// exactly once and in sequence in every service.
func (s *Shop) Check() {
	s.d.T.Helper()
	s.AwaitHandled(s.d.Services...)
	Eventually(s.d.T, s.d.Drained)
	require.NoError(s.d.T, s.Verify())
}

// AwaitHandled waits until the services have handled as many events as were accepted.
func (s *Shop) AwaitHandled(services ...string) {
	s.d.T.Helper()
	for _, service := range services {
		s.d.AwaitHandled(service, s.Events())
	}
}

// AwaitHandled waits until a service has handled n events. Progress renews its patience.
func (d *Deployment) AwaitHandled(service string, n int) {
	d.T.Helper()
	data := inbox.NewStore(d.DB, service)
	for handled := int64(0); handled < int64(n); {
		Eventually(d.T, func() error {
			stats, err := data.Stats(d.T.Context())
			before := handled
			handled = max(handled, stats.Handled)
			return cmp.Or(err, Expect(handled > before, "%s should have handled %d events: %+v", service, n, stats))
		})
	}
}

// Stats returns a service's counts.
func (d *Deployment) Stats(service string) inbox.Stats {
	stats, err := inbox.NewStore(d.DB, service).Stats(d.T.Context())
	require.NoError(d.T, err)
	return stats
}

// Record returns a service's record of an order.
func (d *Deployment) Record(service, orderID string) inbox.Record {
	records, err := inbox.NewStore(d.DB, service).Records(d.T.Context(), orderID)
	require.NoError(d.T, err)
	return records[0]
}

// Published returns an error while the outbox holds anything.
func (d *Deployment) Published() error {
	backlog, err := outbox.NewOrders(d.DB, 0).Measure(d.T.Context())
	return cmp.Or(err, Expect(backlog.Events == 0, "the outbox holds %d events", backlog.Events))
}

// Drained returns an error while the outbox holds anything or a group lags.
func (d *Deployment) Drained() error {
	if err := d.Published(); err != nil {
		return err
	}
	for _, q := range d.DB.Layout.Queues {
		end, err := d.Admin.MaxOffset(d.T.Context(), q)
		if err != nil {
			return err
		}
		for _, service := range d.Services {
			if offset, err := d.Admin.GroupOffset(d.T.Context(), d.Group(service), q); err != nil || offset < end {
				return cmp.Or(err, fmt.Errorf("%s is at %d of %d on %s", service, offset, end, q))
			}
		}
	}
	return nil
}

// Verify compares what the services hold now with the accepted steps.
func (s *Shop) Verify() error {
	sums := SumUp(s.Orders)
	effects := map[string]func(Sums) error{"notification": s.verifyMessages, "points": s.verifyPoints, "warehouse": s.verifyStock}
	for _, service := range s.d.Services {
		err := s.verifyReceipts(service)
		if verify := effects[service]; err == nil && verify != nil {
			err = verify(sums)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", service, err)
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
		if err != nil || got.Reserved != sums.Reserved[sku] || got.Shipped != sums.Shipped[sku] {
			return cmp.Or(err, fmt.Errorf("got %+v, want %d reserved and %d shipped", got, sums.Reserved[sku], sums.Shipped[sku]))
		}
	}
	return nil
}

// verifyMessages wants one in-app message for each event, in sequence.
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
		if slices.Reverse(told[o.ID()]); !slices.Equal(told[o.ID()], o.EventIDs) {
			return fmt.Errorf("order %s: messages for %v, but accepted %v", o.ID(), told[o.ID()], o.EventIDs)
		}
		delete(told, o.ID())
	}
	return Expect(len(told) == 0, "messages for orders that were never accepted: %v", told)
}

// AwaitHold waits until a service holds an order for a reason, with that many events waiting.
func (d *Deployment) AwaitHold(service, orderID string, reason inbox.Reason, waiting int) (record inbox.Record) {
	d.T.Helper()
	Eventually(d.T, func() error {
		record = d.Record(service, orderID)
		return Expect(record.Hold.Reason == reason && len(record.Waiting) == waiting,
			"%s should be %s with %d waiting, but is %+v with %d", orderID, reason, waiting, record.Hold, len(record.Waiting))
	})
	return record
}
