package store

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// field is HGET, and returns nil for a field that is not there.
func (c *Conn) field(ctx context.Context, key, field string) ([]byte, error) {
	value, err := c.HGet(ctx, key, field).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, nil
	}
	return value, err
}

// setField is HSET, also when Redis is full.
func (c *Conn) setField(ctx context.Context, key, field string, value []byte) error {
	const script = string(EvenWhenFull) + `return redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])`
	return c.confirmed(ctx, key, func(pipe redis.Pipeliner) { pipe.Eval(ctx, script, []string{key}, field, value) })
}
