// Package pace repeats work until a context ends.
package pace

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return ctx.Err() == nil
	}
}

// Every runs work at once, and again each time that interval has passed since
// it last returned.
func Every(ctx context.Context, interval time.Duration, work func()) {
	for ok := ctx.Err() == nil; ok; ok = Sleep(ctx, interval) {
		work()
	}
}

// Retry runs try until it succeeds or returns a Final error, waiting up to
// about a second in between.
func Retry(ctx context.Context, try func() error) error {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.MaxInterval = 50*time.Millisecond, 700*time.Millisecond
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, try() },
		backoff.WithBackOff(waits), backoff.WithMaxElapsedTime(0))
	return err
}

// Final marks an error that ends Retry.
func Final(err error) error { return backoff.Permanent(err) }

// IsFinal reports whether Final has marked err.
func IsFinal(err error) bool {
	_, final := errors.AsType[*backoff.PermanentError](err)
	return final
}
