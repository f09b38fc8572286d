//go:build bench

// Package bench measures Orderflow beside the stock recipe. It prints figures,
// and fails only on a wrong result.
package bench

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"orderflow/internal/config"
	"orderflow/internal/devstack"
	"orderflow/test/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m, "orderflow/bench/stock")) }

// only adds the settings that switch off all but these services.
func only(services []string, settings rig.Settings) rig.Settings {
	all := rig.Settings{}
	for _, name := range config.BuiltInServices {
		all["services."+name+".enabled"] = fmt.Sprint(slices.Contains(services, name))
	}
	maps.Copy(all, settings)
	return all
}

// startStock runs the reference on a deployment's servers and topic.
func startStock(d *rig.Deployment, args ...string) *devstack.Process {
	p := &devstack.Process{Name: "stock", Path: rig.Program("stock"), LogFile: filepath.Join(rig.Dir(d.T), "stock.log"), Args: append([]string{
		"-redis", d.Stack.RedisAddr, "-namesrv", d.Stack.NameServerAddr, "-topic", d.DB.Layout().Topic(), "-prefix", stockPrefix(d),
	}, args...)}
	require.NoError(d.T, p.Start(d.T.Context()))
	d.T.Cleanup(p.Kill)
	return p
}

func startStockConsumer(d *rig.Deployment, service string, args ...string) *devstack.Process {
	require.NoError(d.T, d.Admin.CreateGroup(d.T.Context(), "broker-a", stockPrefix(d)+"-"+service))
	return startStock(d, append(args, "-service", service)...)
}

func stockPrefix(d *rig.Deployment) string { return "stock-" + d.DB.Env }

func stockKey(d *rig.Deployment, service, name string) string {
	return stockPrefix(d) + ":" + service + ":" + name
}

func median(values []float64) float64 { return percentile(values, 50) }

func percentile(values []float64, p int) float64 {
	return slices.Sorted(slices.Values(values))[min(len(values)*p/100, len(values)-1)]
}
