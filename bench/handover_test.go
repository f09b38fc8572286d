//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/devstack"
	"orderflow/internal/event"
	"orderflow/internal/pace"
	"orderflow/test/rig"
)

// settleTime lets the stock consumers' first locks run out before the upset.
const settleTime = 90 * time.Second

func created(*rig.Order, *rand.Rand) {}

// TestHandover upsets our points service and a stock one in the same way, at
// the same moment and on the same topic. A pause is the longest that any event
// then takes from acceptance to effect, not counting a broker's own downtime.
func TestHandover(t *testing.T) {
	signal := func(s syscall.Signal) func(*rig.Deployment, []*devstack.Process) {
		return func(d *rig.Deployment, replicas []*devstack.Process) {
			for _, r := range replicas {
				require.NoError(d.T, r.Signal(s))
			}
		}
	}
	for name, upset := range map[string]func(*rig.Deployment, []*devstack.Process){
		"join": func(d *rig.Deployment, _ []*devstack.Process) {
			d.StartConsumer("points")
			startStockConsumer(d, "points")
		},
		"kill -9":        signal(syscall.SIGKILL),
		"graceful stop":  signal(syscall.SIGTERM),
		"freeze":         signal(syscall.SIGSTOP),
		"broker restart": func(d *rig.Deployment, _ []*devstack.Process) { rig.Restart(d.T, d.Stack.Broker) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			stack := rig.SharedStack(t)
			if name == "broker restart" {
				stack = rig.OwnStack(t)
			}
			d := rig.Running(t, stack, only([]string{"points"}, nil))
			startStockConsumer(d, "points")
			second := []*devstack.Process{d.StartConsumer("points").Process, startStockConsumer(d, "points")}
			pace.Sleep(t.Context(), settleTime)

			shop := d.Shop()
			stop := shop.Trade(24, 200*time.Millisecond, created)
			pace.Sleep(t.Context(), 3*time.Second)
			upset(d, second)
			from := event.TimeOf(time.Now())
			pace.Sleep(t.Context(), 30*time.Second)
			stop()
			shop.Check()
			ours, stock := longestPauses(d, shop.Orders, from)
			fmt.Printf("%-15s ours %5.1f s   stock %5.1f s   %4.1f times\n", name, ours.Seconds(), stock.Seconds(), stock.Seconds()/ours.Seconds())
		})
	}
}

func longestPauses(d *rig.Deployment, orders []*rig.Order, from event.Time) (ours, stock time.Duration) {
	for _, o := range orders {
		accepted, err := rig.Get[api.Order](d, "/api/orders/"+o.ID())
		require.NoError(d.T, err)
		start := max(from, accepted.Events[0].Time)
		ours = max(ours, d.Record("points", o.ID()).Receipts[0].Time.Sub(start))
		var done int64
		rig.Eventually(d.T, func() (err error) {
			done, err = d.DB.Get(d.T.Context(), stockKey(d, "points", "seen:"+o.EventIDs[0])).Int64()
			return err
		})
		stock = max(stock, event.Time(done).Sub(start))
	}
	return ours, stock
}

// TestIsolation drains one queue through a webhook: alternately with only
// healthy orders, and behind one that always fails and one that always hangs.
func TestIsolation(t *testing.T) {
	rates := map[bool][]float64{}
	receiver := rig.NewReceiver(t)
	for run := range 14 {
		troubled := run%2 == 1
		d := rig.Running(t, rig.SharedStack(t), only([]string{"warehouse"}, receiver.As("services.warehouse", rig.Settings{"rocketmq.queues": "1"})))
		shop := d.Shop()
		two := shop.Plan(2, rig.Paid)
		receiver.Answer(func(c rig.Call, r *http.Request) int {
			switch {
			case troubled && c.OrderID == two[0].ID():
				return http.StatusInternalServerError
			case troubled && c.OrderID == two[1].ID():
				<-r.Context().Done()
			}
			return http.StatusOK
		})
		shop.Send(shop.Plan(1000, rig.Paid))
		d.AwaitHandled("warehouse", 2000)
		shop.Send(two)

		start, orders := time.Now(), shop.Plan(10_000, rig.Paid)
		shop.Send(orders)
		d.AwaitHandled("warehouse", 22_000)
		rates[troubled] = append(rates[troubled], 20_000/time.Since(start).Seconds())
		for _, r := range d.Replicas {
			r.Kill()
		}
	}
	fmt.Printf("healthy only %.0f events/s, behind a failing and a hanging order %.0f: %.0f%%\n",
		median(rates[false]), median(rates[true]), 100*median(rates[true])/median(rates[false]))
}
