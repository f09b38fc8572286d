package store

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// CheckDurability refuses a Redis that could lose what it has acknowledged.
func (c *Conn) CheckDurability(ctx context.Context) error {
	weak, err := c.Weaknesses(ctx)
	if err == nil && len(weak) > 0 && !c.settings.AcceptWeakDurability {
		return fmt.Errorf("%w: it could lose accepted orders (%s); change that, or set redis.accept_weak_durability",
			ErrUnfit, strings.Join(weak, ", "))
	}
	return err
}

// Weaknesses lists the settings by which Redis could lose data.
func (c *Conn) Weaknesses(ctx context.Context) (weak []string, err error) {
	err = c.eachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
		info := node.InfoMap(ctx, "server")
		if err := info.Err(); err != nil {
			return err
		}
		major, _, _ := strings.Cut(info.Item("Server", "redis_version"), ".")
		if version, err := strconv.Atoi(major); err == nil && version < 7 {
			return fmt.Errorf("%w: it is version %d, and 7 or later is needed", ErrUnfit, version)
		}
		if node == c.UniversalClient && info.Item("Server", "redis_mode") != "standalone" && info.Item("Server", "redis_mode") != "" {
			return fmt.Errorf("%w: redis.url must start with redis+%s for this server", ErrUnfit, info.Item("Server", "redis_mode"))
		}
		for _, setting := range [][2]string{{"appendonly", "yes"}, {"appendfsync", "always"}, {"maxmemory-policy", "noeviction"}} {
			name, want := setting[0], setting[1]
			got, err := node.ConfigGet(ctx, name).Result()
			switch _, refused := errors.AsType[redis.Error](err); {
			case refused && !redis.IsLoadingError(err):
				weak = append(weak, "it does not tell its "+name)
			case err != nil:
				return err
			case got[name] != want:
				weak = append(weak, fmt.Sprintf("%s is %q, not %q", name, got[name], want))
			}
		}
		return nil
	})
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted || redis.IsAuthError(err):
		err = fmt.Errorf("%w: %w; check redis.url", ErrUnfit, err)
	case err != nil && !errors.Is(err, ErrUnfit):
		err = fmt.Errorf("reach Redis: %w", err)
	}
	return slices.Compact(slices.Sorted(slices.Values(weak))), err
}

// MemoryUse returns how full the fullest master is, from 0 to 1: of its
// maxmemory or, without one, of its machine.
func (c *Conn) MemoryUse(ctx context.Context) (most float64, err error) {
	err = c.eachMaster(ctx, func(ctx context.Context, node *redis.Client) error {
		info := node.InfoMap(ctx, "memory")
		bytes := func(name string) float64 {
			n, _ := strconv.ParseFloat(info.Item("Memory", name), 64) // 0 where it is not told
			return n
		}
		if limit := cmp.Or(bytes("maxmemory"), bytes("total_system_memory")); limit > 0 {
			most = max(most, bytes("used_memory")/limit)
		}
		return info.Err()
	})
	return most, err
}
