//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderflow/test/rig"
)

func timed(title string, count int, unit string, do func()) {
	start := time.Now()
	do()
	took := time.Since(start)
	fmt.Printf("%-44s %8.0f %s/s  (%d in %s)\n", title, float64(count)/took.Seconds(), unit, count, took.Round(time.Millisecond))
}

// TestFeatures times what the comparison with the stock recipe leaves out, with all four services.
func TestFeatures(t *testing.T) {
	d := rig.Deploy(t, rig.OwnStack(t), nil)
	timed("start-up, until all are ready", 1, "starts", func() { d.StartAll(1) })
	shop := d.Shop()
	run := func(title string, orders int, life rig.Life) {
		planned, events := shop.Plan(orders, life), 0
		for _, o := range planned {
			events += len(o.Steps)
		}
		timed(title, events, "events", func() { shop.Send(planned); shop.AwaitHandled(d.Services...) })
	}
	run("warm-up", 30_000, rig.Paid)
	run("orders of 1 item", 20_000, withItems(1))
	run("orders of 200 items", 1500, withItems(200))
	run("whole lives", 10_000, rig.AnyLife)
	run("lives of 20 packages", 1000, withPackages(20))
	run("lives of 200 packages", 30, withPackages(200))
	shop.Check()

	o := shop.Orders[0]
	for _, path := range []string{"orders/" + o.ID(), "orders/" + o.ID() + "/fulfilment", "users/U1/points", "users/U1/messages", "stock/SKU-1", "ledger"} {
		timed("GET /api/"+path, 500, "requests", func() {
			for range 500 {
				_, err := rig.Get[struct{}](d, "/api/"+path)
				require.NoError(t, err)
			}
		})
	}
	handled := shop.Events()
	awaitMore := func(events int) {
		handled += events
		for _, service := range d.Services {
			d.AwaitHandled(service, handled)
		}
	}
	var file bytes.Buffer
	for _, o := range shop.Plan(20_000, rig.Paid) {
		file.Write(slices.Concat(o.Steps[0].JSON(), o.Steps[1].JSON()))
	}
	send := d.Command("orderctl", "send", "--url", d.Client().URL)
	send.Stdin = &file
	timed("orderctl send", 40_000, "events", func() { require.NoError(t, send.Run()); awaitMore(40_000) })
}

// TestRecovery times what follows a receiver's outage and its refusals.
func TestRecovery(t *testing.T) {
	receiver := rig.NewReceiver(t)
	d := rig.Running(t, rig.OwnStack(t), only([]string{"warehouse"}, receiver.As("services.warehouse", nil)))
	shop := d.Shop()
	receiver.Refuse(http.StatusServiceUnavailable, func(rig.Call) bool { return true })
	shop.Send(shop.Plan(20_000, rig.Paid))
	d.Of("warehouse")[0].AwaitProblem("outage")
	timed("draining after an outage", 40_000, "events", func() { receiver.Answer(nil); shop.AwaitHandled("warehouse") })

	receiver.Refuse(http.StatusBadRequest, func(c rig.Call) bool { return c.OrderID[len(c.OrderID)-1] == '0' && c.Seq == 2 })
	shop.Send(shop.Plan(50_000, rig.Paid))
	d.AwaitHandled("warehouse", shop.Events()-5000)
	timed("orderctl parked list", 5000, "orders", func() { d.MustCtl("parked", "list") })
	receiver.Answer(nil)
	timed("orderctl parked retry --all", 5000, "orders", func() { d.MustCtl("parked", "retry", "--all"); shop.AwaitHandled("warehouse") })
	shop.Check()
}

// TestOperatorsAtScale times the operators' tools with a thousand orders, and with a million.
func TestOperatorsAtScale(t *testing.T) {
	d := rig.Running(t, rig.OwnStack(t), nil)
	shop := d.Shop()
	shop.Users, shop.SKUs = 100_000, 1000
	console := d.StartConsole()
	for _, orders := range []int{1000, 1_000_000} {
		shop.Send(shop.Plan(orders-len(shop.Orders), created))
		shop.AwaitHandled(d.Services...)
		rig.Eventually(t, d.Drained)
		fmt.Printf("%d orders:", orders)
		quickly := func(title string, do func()) {
			var times []float64
			for range 21 {
				start := time.Now()
				do()
				times = append(times, float64(time.Since(start).Microseconds())/1000)
			}
			fmt.Printf(" %s %.1f ms;", title, median(times))
		}
		id := shop.Orders[len(shop.Orders)/2].ID()
		quickly("trace", func() { d.MustCtl("trace", id) })
		quickly("status", func() { d.MustCtl("status") })
		for _, path := range []string{"/", "/order?id=" + id, "/parked", "/audit"} {
			quickly(path, func() { console.MustFetch(path) })
		}
		reconcile, start := d.Command("orderctl", "reconcile"), time.Now()
		require.NoError(t, reconcile.Start())
		// The peak that wait reports would include this process's own, from before the exec.
		var peak float64
		for now := peakMB(reconcile.Process.Pid); now > 0; now = peakMB(reconcile.Process.Pid) {
			peak = now
			time.Sleep(10 * time.Millisecond)
		}
		require.NoError(t, reconcile.Wait())
		fmt.Printf(" reconcile %s in %.0f MB\n", time.Since(start).Round(time.Millisecond), peak)
	}
}
