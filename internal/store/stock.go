package store

import (
	"context"
	"errors"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// Supplied returns how much of a SKU the warehouse has ever had.
func (c *Conn) Supplied(ctx context.Context, sku string) (int64, error) {
	quantity, err := c.HGet(ctx, c.stockKey(), sku).Int64()
	if errors.Is(err, redis.Nil) {
		return 0, nil
	}
	return quantity, err
}

// SetSupplied sets what Supplied returns.
func (c *Conn) SetSupplied(ctx context.Context, sku string, quantity int64) error {
	return c.setField(ctx, c.stockKey(), sku, strconv.AppendInt(nil, quantity, 10))
}
