//go:build integration

package devstack

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestServersListenOnLoopbackOnly(t *testing.T) {
	s := startStack(t, t.TempDir())
	port := portOf(t, s.BrokerAddr)
	brokerAddrs := []string{loopbackAddr(port + fastChannelDistance), s.BrokerAddr}
	if rocketMQ == RocketMQ4 { // It opens the replication port even when it stands alone.
		brokerAddrs = append(brokerAddrs, loopbackAddr(port+replicationDistance))
	}
	for server, want := range map[*Process][]string{
		s.Redis:      {s.RedisAddr},
		s.NameServer: {s.NameServerAddr},
		s.Broker:     brokerAddrs,
	} {
		if got := listeningAddrs(t, server.PID()); !slices.Equal(got, want) {
			t.Errorf("%s listens on %v, want %v", server.Name, got, want)
		}
	}
}

func TestReplicationListensOnLoopbackOnly(t *testing.T) {
	s, err := New(t.Context(), Options{Dir: t.TempDir(), RocketMQ: rocketMQ, BrokerSettings: SyncMaster()})
	must(t, err)
	t.Cleanup(s.Close)
	start(t, s)
	port := portOf(t, s.BrokerAddr)
	want := []string{loopbackAddr(port + fastChannelDistance), s.BrokerAddr, loopbackAddr(port + replicationDistance)}
	if got := listeningAddrs(t, s.Broker.PID()); !slices.Equal(got, want) {
		t.Errorf("the master listens on %v, want %v", got, want)
	}
}

// listeningAddrs returns the TCP addresses that pid listens on. Hosts other than 127.0.0.1
// stay in the kernel's notation.
func listeningAddrs(t *testing.T, pid int) []string {
	t.Helper()
	const (
		addrColumn, stateColumn, inodeColumn = 1, 3, 9
		listening, loopbackInHex             = "0A", "0100007F"
	)
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	must(t, err)
	owned := map[string]bool{}
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); err == nil {
			owned[target] = true
		}
	}
	tables, err := filepath.Glob("/proc/net/tcp*")
	must(t, err)
	var addrs []string
	for _, table := range tables {
		for line := range strings.Lines(readFile(t, table)) {
			row := strings.Fields(line)
			if row[stateColumn] != listening || !owned["socket:["+row[inodeColumn]+"]"] {
				continue
			}
			host, hexPort, _ := strings.Cut(row[addrColumn], ":")
			port, err := strconv.ParseUint(hexPort, 16, 16)
			must(t, err)
			addrs = append(addrs, fmt.Sprintf("%s:%d", strings.Replace(host, loopbackInHex, loopback, 1), port))
		}
	}
	slices.Sort(addrs)
	return addrs
}
