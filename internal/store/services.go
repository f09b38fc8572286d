package store

import (
	"context"
	"fmt"
	"strconv"

	"github.com/redis/go-redis/v9"

	"orderflow/internal/event"
)

// Services returns when each service was first set up.
func (c *Conn) Services(ctx context.Context) (map[string]event.Time, error) {
	fields, err := c.HGetAll(ctx, c.servicesKey()).Result()
	if err != nil {
		return nil, fmt.Errorf("reach Redis: %w", err)
	}
	services := make(map[string]event.Time, len(fields))
	for name, text := range fields {
		since, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%w: the key %s is damaged", ErrUnfit, c.servicesKey())
		}
		services[name] = event.Time(since)
	}
	return services, nil
}

// AddService records that a service exists from now on, unless it already does.
func (c *Conn) AddService(ctx context.Context, name string) error {
	now, err := c.Now(ctx)
	if err != nil {
		return err
	}
	return c.confirmed(ctx, c.servicesKey(), func(pipe redis.Pipeliner) { pipe.HSetNX(ctx, c.servicesKey(), name, int64(now)) })
}
