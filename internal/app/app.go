// Package app assembles the producer and the consumer from their parts.
package app

import (
	"context"
	"errors"

	"orderflow/internal/config"
	"orderflow/internal/pace"
	"orderflow/internal/store"
	"orderflow/internal/telemetry"
)

// awaitDB waits until Redis answers and the environment is set up.
func awaitDB(ctx context.Context, conn *store.Conn, cfg *config.Config, health *telemetry.Health) (*store.DB, error) {
	var db *store.DB
	err := pace.Retry(ctx, func() (err error) {
		if db, err = conn.Open(ctx); err == nil {
			err = db.Layout.Fits(cfg)
		}
		if errors.Is(err, store.ErrUnfit) {
			return pace.Final(err)
		}
		health.Report("Redis", err)
		return err
	})
	return db, err
}
