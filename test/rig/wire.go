package rig

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"orderflow/internal/devstack"
)

// Wire stands between our programs and a server, and can fail like a network.
type Wire struct {
	Addr string

	server   string
	from, to []byte
	deaf     atomic.Bool
	conns    sync.Map
}

// NewWire returns a wire to a server.
func NewWire(t testing.TB, server string) *Wire { return startWire(t, &Wire{server: server}) }

// Advertising returns a wire to a name server which tells clients that the
// broker is behind w. Both addresses have the same length, so frames stay whole.
func (w *Wire) Advertising(t testing.TB, nameServer string) *Wire {
	require.Len(t, w.Addr, len(w.server))
	return startWire(t, &Wire{server: nameServer, from: []byte(w.server), to: []byte(w.Addr)})
}

func startWire(t testing.TB, w *Wire) *Wire {
	var err error
	w.Addr, err = devstack.FreeAddr(0)
	require.NoError(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", w.Addr)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close(); w.Cut() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := new(net.Dialer).DialContext(t.Context(), "tcp", w.server)
			if err != nil {
				_ = client.Close()
				continue
			}
			w.conns.Store(client, nil)
			go w.carry(client, server, false)
			go w.carry(server, client, true)
		}
	}()
	return w
}

func (w *Wire) carry(from, to net.Conn, replies bool) {
	defer w.conns.Delete(from)
	defer from.Close()
	defer to.Close()
	buffer, broken := make([]byte, 64<<10), false
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		data := buffer[:n]
		if replies && w.from != nil {
			data = bytes.ReplaceAll(data, w.from, w.to)
		}
		// TCP never resumes after a hole, so neither does this.
		if broken = broken || replies && w.deaf.Load(); broken {
			continue
		}
		if _, err := to.Write(data); err != nil {
			return
		}
	}
}

// Cut closes every connection, and ends LoseReplies.
func (w *Wire) Cut() {
	w.deaf.Store(false)
	for conn := range w.conns.Range {
		_ = conn.(net.Conn).Close()
	}
}

// LoseReplies lets requests through and drops what comes back, until Cut.
func (w *Wire) LoseReplies() { w.deaf.Store(true) }
