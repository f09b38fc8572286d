//go:build bench

package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"orderflow/internal/api"
	"orderflow/internal/devstack"
	"orderflow/internal/pace"
	"orderflow/test/rig"
)

// compared are the services that both sides have.
var compared = []string{"notification", "points", "warehouse"}

const connections = 64

// work is what both sides are set up for.
type work struct {
	oneQueue bool
	// slowWebhook gives the warehouse a webhook that takes 20 ms.
	slowWebhook bool
	// concurrent gives the stock side the listener that keeps no order.
	concurrent bool
}

// side is a running system: ours, or the stock recipe.
type side struct {
	*rig.Shop

	d      *rig.Deployment
	stock  bool
	client api.Client
	// The process ids.
	producer  int
	consumers []int
}

func (w work) deploy(t *testing.T, stock bool) *side {
	settings := rig.Settings{}
	var hookArgs []string
	if w.oneQueue {
		settings["ordering"] = "global"
	}
	if w.slowWebhook {
		url := slowReceiver(t)
		settings["services.warehouse.webhook.url"], settings["services.warehouse.webhook.secret"] = url, "whsec_YmVuY2g="
		hookArgs = []string{"-webhook", url}
	}
	d := rig.Deploy(t, rig.SharedStack(t), only(compared, settings))
	t.Cleanup(func() { _ = d.DB.FlushAll(context.WithoutCancel(t.Context())) })
	s := &side{d: d, stock: stock}
	if stock {
		address, err := devstack.FreeAddr(0)
		require.NoError(t, err)
		s.producer = startStock(d, "-listen", address).PID()
		for _, service := range compared {
			args := []string{fmt.Sprint("-orderly=", !w.concurrent)}
			if service == "warehouse" {
				args = append(args, hookArgs...)
			}
			s.consumers = append(s.consumers, startStockConsumer(d, service, args...).PID())
		}
		s.client = api.Client{URL: "http://" + address}
		rig.Eventually(t, func() error {
			_, status, err := api.Call[struct{}](t.Context(), s.client, http.MethodGet, "/", nil)
			return rig.Expect(status != 0, "not listening: %v", err)
		})
	} else {
		d.StartAll(1)
		s.client, s.producer, s.consumers = d.Client(), d.Of("")[0].PID(), processIDs(d.Consumers())
	}
	s.Shop = d.Shop()
	s.Users, s.SKUs = 10_000, 1000
	s.sendSingly(s.Plan(200, rig.Paid)) // until every queue flows
	s.awaitEffects()
	return s
}

func slowReceiver(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(20 * time.Millisecond)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// post sends an order's next step as a request of its own.
func (s *side) post(o *rig.Order) error {
	step, path := o.Steps[len(o.EventIDs)], "/api/orders"
	if step.Action != "create" {
		path += "/" + o.ID() + "/" + step.Action
	}
	return pace.Retry(s.d.T.Context(), func() error {
		reply, status, err := api.Call[struct {
			EventID string `json:"eventId"`
		}](s.d.T.Context(), s.client, http.MethodPost, path, step.JSON())
		switch {
		case status == http.StatusInternalServerError: // the stock side passes a failed send on to its caller
			s.d.T.Log("repeating a request:", err)
			return err
		case err != nil:
			return pace.Final(err)
		}
		o.EventIDs = append(o.EventIDs, reply.EventID)
		return nil
	})
}

// sendSingly creates and then pays the orders, a thousand at a time.
func (s *side) sendSingly(orders []*rig.Order) {
	for chunk := range slices.Chunk(orders, 1000) {
		for range chunk[0].Steps {
			s.postEach(chunk)
		}
	}
}

// postEach posts the next step of each order, over all connections.
func (s *side) postEach(orders []*rig.Order) {
	next := make(chan *rig.Order, len(orders))
	for _, o := range orders {
		next <- o
	}
	close(next)
	var senders errgroup.Group
	for range connections {
		senders.Go(func() (err error) {
			for o := range next {
				err = cmp.Or(err, s.post(o))
			}
			return err
		})
	}
	require.NoError(s.d.T, senders.Wait())
}

func (s *side) awaitEffects() {
	if !s.stock {
		s.AwaitHandled(compared...)
		return
	}
	want := s.Events()
	for _, service := range compared {
		rig.Eventually(s.d.T, func() error {
			handled, _ := s.d.DB.Get(s.d.T.Context(), stockKey(s.d, service, "handled")).Int() // 0 at first
			return rig.Expect(handled >= want, "%s has handled %d of %d", service, handled, want)
		})
	}
}

// check is the standard check, or for the stock side as much of it as that can meet.
func (s *side) check() {
	if !s.stock {
		s.Check()
		return
	}
	s.awaitEffects()
	sums, ctx := rig.SumUp(s.Orders), s.d.T.Context()
	for user, want := range sums.Balance {
		got, _ := s.d.DB.HGet(ctx, stockKey(s.d, "points", user), "balance").Int64()
		require.Equal(s.d.T, want, got, user)
	}
	for sku, want := range sums.Reserved {
		got, _ := s.d.DB.HGet(ctx, stockKey(s.d, "warehouse", "reserved"), sku).Int64()
		require.Equal(s.d.T, want, got, sku)
	}
}

// rate times some new orders from the first request to the last effect.
func (s *side) rate(orders []*rig.Order, send func([]*rig.Order)) float64 {
	before, start := s.Events(), time.Now()
	send(orders)
	s.awaitEffects()
	return float64(s.Events()-before) / time.Since(start).Seconds()
}
