// Package storetest gives a test a real Redis of its own.
package storetest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"orderflow/internal/config"
	"orderflow/internal/devstack"
	"orderflow/internal/naming"
	"orderflow/internal/store"
)

// Env is the environment that Open sets up.
const Env = "test"

// Redis starts a server with the shipped settings, and returns it with its address.
func Redis(t testing.TB) (*devstack.Process, string) {
	server, address, err := devstack.NewRedis(t.Context(), t.TempDir())
	require.NoError(t, err)
	require.NoError(t, server.Start(t.Context()))
	t.Cleanup(server.Kill)
	return server, address
}

// Open sets up an environment in the Redis at address.
func Open(t testing.TB, address string, ordering config.Ordering) *store.DB {
	conn, err := store.Dial(config.Redis{URL: config.Secret("redis://" + address)}, Env)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	layout := store.NewLayout(ordering, []naming.Queue{{Topic: naming.DefaultTopic, Broker: "broker-a"}})
	require.NoError(t, conn.SaveLayout(t.Context(), layout))
	db, err := conn.Open(t.Context())
	require.NoError(t, err)
	return db
}

// New starts a Redis and sets up an environment in it.
func New(t testing.TB) *store.DB {
	_, address := Redis(t)
	return Open(t, address, config.PerOrder)
}
