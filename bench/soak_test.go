//go:build bench

package bench

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/pace"
	"orderflow/test/rig"
)

var soakTime = flag.Duration("soak", 5*time.Minute, "how long the soak trades")

// footprint is what our processes and Redis hold once every order is old.
type footprint struct {
	orders                         int
	redisBytes, memoryMB, routines float64
}

// TestSoak trades whole lives under a short retention, and stops now and then
// until all orders have been cut down.
func TestSoak(t *testing.T) {
	const stages = 5
	d := rig.Running(t, rig.OwnStack(t), rig.NewReceiver(t).As("services.warehouse", rig.Settings{"retention.after": "4s"}))
	shop := d.Shop()
	shop.Users, shop.SKUs = 200, 100
	var all []footprint
	for range stages {
		stop := shop.Trade(100, 200*time.Millisecond, rig.AnyLife)
		pace.Sleep(t.Context(), *soakTime/stages)
		stop()
		shop.AwaitHandled(d.Services...)
		rig.Eventually(t, func() error { return rig.Expect(d.MustCtl("export") == "", "some orders are whole") })
		now := footprint{len(shop.Orders), redisBytes(d), metricSum(d, "process_resident_memory_bytes") / (1 << 20), metricSum(d, "go_goroutines")}
		fmt.Printf("%7d orders: Redis %.1f MB; our processes %.0f MB, %.0f goroutines\n", now.orders, now.redisBytes/(1<<20), now.memoryMB, now.routines)
		all = append(all, now)
	}
	require.NoError(t, shop.VerifyTotals())

	first, last := all[0], all[stages-1]
	perOrder := (last.redisBytes - first.redisBytes) / float64(last.orders-first.orders)
	fmt.Printf("Redis grew by %.0f bytes for each old order, of %.1f events\n", perOrder, float64(shop.Events())/float64(last.orders))
	assert.Less(t, perOrder, 700.0)
	assert.Less(t, last.memoryMB, 1.25*first.memoryMB)
	assert.Less(t, last.routines, 1.25*first.routines)
}

func metricSum(d *rig.Deployment, name string) (sum float64) {
	for _, r := range d.Replicas {
		_, rest, _ := strings.Cut(r.MustFetch("/metrics"), "\n"+name+" ")
		var value float64
		_, err := fmt.Sscan(rest, &value)
		require.NoError(d.T, err, name)
		sum += value
	}
	return sum
}
