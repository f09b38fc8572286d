package devstack

import (
	"net"
	"testing"
)

func TestFreeAddrNeverRepeatsAPort(t *testing.T) {
	first, err := FreeAddr(0)
	must(t, err)
	second, err := FreeAddr(portOf(t, first))
	must(t, err)
	if port := portOf(t, second); second == first || port < firstPort || port > lastPort {
		t.Errorf("got %s after %s", second, first)
	}
}

func TestFreeAddrPassesOverAPortInUse(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", loopbackAddr(0))
	must(t, err)
	defer listener.Close()
	taken := listener.Addr().String()
	addr, err := FreeAddr(portOf(t, taken))
	must(t, err)
	if addr == taken {
		t.Errorf("got %s, which is in use", addr)
	}
}
