//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderflow/internal/pace"
	"orderflow/test/rig"
)

func redisBytes(d *rig.Deployment) float64 {
	used, err := strconv.ParseFloat(d.DB.InfoMap(d.T.Context(), "memory").Item("Memory", "used_memory"), 64)
	require.NoError(d.T, err)
	return used
}

func TestIdleCostAndRedisMemory(t *testing.T) {
	d := rig.Running(t, rig.OwnStack(t), nil)
	shop := d.Shop()
	shop.Users, shop.SKUs = 10_000, 1000
	before := redisBytes(d)
	shop.Send(shop.Plan(100_000, rig.Paid))
	shop.Check()
	fmt.Printf("Redis: %.0f bytes for a created and paid order, with %d services\n", (redisBytes(d)-before)/100_000, len(d.Services))

	idle := func(whose string, pids []int) {
		const span = 20 * time.Second
		used := cpuSeconds(t, pids...)
		pace.Sleep(t.Context(), span)
		fmt.Printf("idle: %.1f%% of one core for %s\n", 100*(cpuSeconds(t, pids...)-used)/span.Seconds(), whose)
	}
	idle("our producer and consumers", processIDs(d.Replicas))

	d = rig.Deploy(t, d.Stack, nil)
	var stock []int
	for _, service := range d.Services {
		stock = append(stock, startStockConsumer(d, service).PID())
	}
	pace.Sleep(t.Context(), 5*time.Second) // until they have their queues
	idle("as many stock consumers, which is the client library alone", stock)
}

func TestBacklogMemory(t *testing.T) {
	d := rig.Deploy(t, rig.OwnStack(t), only([]string{"warehouse"}, nil))
	d.StartProducer()
	shop := d.Shop()
	shop.Send(shop.Plan(500_000, rig.Paid))
	rig.Eventually(t, d.Published)
	replica, start := d.StartConsumer("warehouse"), time.Now()
	shop.AwaitHandled("warehouse")
	fmt.Printf("a backlog of a million events: %.0f events/s, at most %.0f MB resident\n",
		1e6/time.Since(start).Seconds(), peakMB(replica.PID()))
	shop.Check()
}

func TestStoredOrdersAndHotKeys(t *testing.T) {
	const batch = 15_000
	s := work{}.deploy(t, false)
	rates := func(users, skus int) float64 {
		s.Users, s.SKUs = users, skus
		return s.rate(s.Plan(batch, rig.Paid), s.Send)
	}
	fill := func(orders int) { s.rate(s.Plan(orders-len(s.Orders), rig.Paid), s.Send) }
	three := func(users, skus int) float64 {
		return median([]float64{rates(users, skus), rates(users, skus), rates(users, skus)})
	}
	fill(40_000)
	few := three(10_000, 1000)
	hot := three(1, 1)
	s.Users, s.SKUs = 10_000, 1000
	fill(600_000)
	many := three(10_000, 1000)
	fmt.Printf("about 60,000 stored orders: %.0f events/s; ten times as many: %.0f (%.0f%%); one user and one SKU: %.0f (%.0f%%)\n",
		few, many, 100*many/few, hot, 100*hot/few)
	s.check()
}

func withItems(n int) rig.Life {
	return func(o *rig.Order, _ *rand.Rand) {
		o.Steps[0].Items = nil
		for i := range n {
			o.Steps[0].Items = append(o.Steps[0].Items, rig.Item{SKU: fmt.Sprint("SKU-", i), Quantity: 1})
		}
		o.Then(rig.Step{Action: "pay"})
	}
}

func withPackages(n int) rig.Life {
	return func(o *rig.Order, random *rand.Rand) {
		withItems(n)(o, random)
		for i, item := range o.Steps[0].Items {
			o.Then(rig.Step{Action: "ship", PackageID: fmt.Sprint("P", i), Items: []rig.Item{item}})
		}
	}
}
