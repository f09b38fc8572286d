// Package setup brings the data that an earlier release stored to this build's format.
//
// No other program may run meanwhile. The layout says that a migration is under way,
// and both the old release and this one refuse to work until it is over.
package setup

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"orderflow/internal/config"
	"orderflow/internal/inbox"
	"orderflow/internal/order"
	"orderflow/internal/pace"
	"orderflow/internal/service/points"
	"orderflow/internal/service/warehouse"
	"orderflow/internal/store"
)

const (
	// quietTime is longer than the pause between two reports of a running program.
	quietTime = 3 * time.Second
	// stopPatience is enough for a program to stop, or for the report of a killed one to age out.
	stopPatience = 3 * store.Absent
)

// ErrInUse refuses a migration beside running programs.
var ErrInUse = errors.New("the data must be migrated while no other program runs")

// Migrate converts an environment's data, if it is in format 1. It is safe to
// interrupt, and to run again.
func Migrate(ctx context.Context, conn *store.Conn, cfg *config.Config) error {
	db, err := conn.OpenOutdated(ctx)
	if db == nil {
		return err
	}
	if err := awaitQuiet(ctx, db); err != nil {
		return err
	}
	slog.Info("migrating the stored data", "from", 1, "to", store.Format)
	if err := db.SetMigrating(ctx, true); err != nil {
		return err
	}
	if err := convertRecords(ctx, db, cfg); err != nil {
		return err
	}
	return db.SetMigrating(ctx, false)
}

// awaitQuiet watches for a while, since programs report only now and then, and
// cannot while Redis is restarting.
func awaitQuiet(ctx context.Context, db *store.DB) error {
	giveUp, quietSince := time.Now().Add(stopPatience), time.Now()
	for time.Since(quietSince) < quietTime {
		running, err := db.Processes(ctx)
		if err != nil {
			return err
		}
		if len(running) > 0 {
			quietSince = time.Now()
			if time.Now().After(giveUp) {
				return fmt.Errorf("%w: stop every producer and consumer (%d are running, such as %s), then run setup again",
					ErrInUse, len(running), running[0].Instance)
			}
		}
		if !pace.Sleep(ctx, quietTime/10) {
			return ctx.Err()
		}
	}
	return nil
}

// convertRecords takes the warehouse first, because the orders get back from it what
// retention had dropped. The points in turn need the orders.
func convertRecords(ctx context.Context, db *store.DB, cfg *config.Config) error {
	recorded, err := db.Services(ctx)
	if err != nil {
		return err
	}
	builtIn := func(name string) bool { return !cfg.Services[name].Custom }
	orders := store.Conversion[format1Order, inbox.Record, order.Order]{From: 1, Table: store.Shard.Orders, Convert: convertOrder}
	if builtIn(warehouse.Name) {
		orders.RelatedTable = recordsOf(warehouse.Name)
		convertTask := func(state []byte, _ *order.Order) ([]byte, error) { return warehouse.FromFormat1(state) }
		if err := convertService(ctx, db, warehouse.Name, nil, convertTask); err != nil {
			return err
		}
		delete(recorded, warehouse.Name)
	}
	converted, err := orders.Run(ctx, db)
	if err != nil {
		return err
	}
	slog.Info("migrated the orders", "records", converted)
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		if name == points.Name && builtIn(name) {
			err = convertService(ctx, db, name, store.Shard.Orders, points.Rule(cfg.Points.Price).FromFormat1)
		} else {
			err = convertService(ctx, db, name, nil, keepState)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stateConverter converts a handler's stored state for an order.
type stateConverter func(state []byte, o *order.Order) ([]byte, error)

func keepState(state []byte, _ *order.Order) ([]byte, error) { return state, nil }

func recordsOf(service string) func(store.Shard) string {
	return func(shard store.Shard) string { return shard.Inbox(service).Records() }
}

// convertService converts the handler's state in each record, whose other parts are the
// same in both formats. The converter gets the order only if the table of orders is given.
func convertService(ctx context.Context, db *store.DB, name string, orders func(store.Shard) string, convertState stateConverter) error {
	conversion := store.Conversion[inbox.Record, order.Order, inbox.Record]{
		From: 1, Table: recordsOf(name), RelatedTable: orders,
		Convert: func(orderID string, record *inbox.Record, o *order.Order) inbox.Record {
			state, err := convertState(record.State, o)
			if err != nil {
				slog.Warn("left a damaged state as it is", "service", name, "order", orderID, "error", err)
				return *record
			}
			record.State = state
			return *record
		},
	}
	converted, err := conversion.Run(ctx, db)
	if err == nil {
		slog.Info("migrated a service", "service", name, "records", converted)
	}
	return err
}
