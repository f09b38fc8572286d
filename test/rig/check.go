package rig

import (
	"cmp"
	"fmt"

	"github.com/stretchr/testify/require"

	"orderflow/internal/inbox"
	"orderflow/internal/outbox"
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
	if err := d.DB.Refresh(d.T.Context()); err != nil {
		return err
	}
	for _, q := range d.DB.Layout().Active() {
		end, err := d.Admin.MaxOffset(d.T.Context(), q)
		if err != nil {
			return err
		}
		for _, service := range d.Services {
			if offset, err := d.Admin.GroupOffset(d.T.Context(), d.DB.Layout().Group(d.DB.Env, service, q.Topic), q); err != nil || offset < end {
				return cmp.Or(err, fmt.Errorf("%s is at %d of %d on %s", service, offset, end, q))
			}
		}
	}
	return nil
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
