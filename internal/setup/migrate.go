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
	"math"
	"slices"
	"time"

	"orderflow/internal/config"
	"orderflow/internal/inbox"
	"orderflow/internal/intake"
	"orderflow/internal/mapping"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/order"
	"orderflow/internal/outbox"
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
func Migrate(ctx context.Context, conn *store.Conn, admin *mq.Admin, cfg *config.Config) error {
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
	m := &migration{db: db, admin: admin, cfg: cfg, orders: outbox.NewOrders(db, math.MaxInt64)}
	m.intake = intake.New(cfg, db, admin, m.orders)
	if cfg.PlainForm.Enabled {
		m.mapper, _ = cfg.Mapper() // loading the settings has checked them
	}
	if err := m.run(ctx); err != nil {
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

const oldFormat = 1

type migration struct {
	db     *store.DB
	admin  *mq.Admin
	cfg    *config.Config
	orders *outbox.Orders
	intake *intake.Intake
	mapper *mapping.Mapper // nil if the plain form is off

	services []string
	// queues holds those that plain-form messages can be on, once they have been looked up.
	queues []naming.Queue
}

// run takes the orders first, while the warehouse's records still have what retention
// dropped from them. The services' records in turn need the orders.
func (m *migration) run(ctx context.Context) error {
	recorded, err := m.db.Services(ctx)
	if err != nil {
		return err
	}
	m.services = slices.Sorted(maps.Keys(recorded))
	orders := store.Conversion[format1Order, order.Order]{From: oldFormat, Table: store.Shard.Orders, Convert: m.convertOrders}
	converted, err := orders.Run(ctx, m.db)
	if err != nil {
		return err
	}
	slog.Info("migrated the orders", "records", converted)
	for _, name := range m.services {
		records := store.Conversion[format1Record, inbox.Record]{
			From:  oldFormat,
			Table: func(shard store.Shard) string { return shard.Inbox(name).Records() },
			Convert: func(ctx context.Context, ids []string, old []format1Record, tx *store.Tx) ([]inbox.Record, error) {
				return m.convertRecords(ctx, name, ids, old, tx)
			},
		}
		converted, err := records.Run(ctx, m.db)
		if err != nil {
			return err
		}
		slog.Info("migrated a service", "service", name, "records", converted)
	}
	return nil
}

// isBuiltIn reports whether a service is the built-in one of a name, and not the user's own.
func (m *migration) isBuiltIn(service, name string) bool {
	return service == name && !m.cfg.Services[service].Custom
}

func (m *migration) oldRecords(ctx context.Context, service string, shard store.Shard, ids []string) ([]format1Record, error) {
	return store.ReadFormat[format1Record](ctx, m.db, oldFormat, shard.Inbox(service).Records(), ids)
}

func (m *migration) convertOrders(ctx context.Context, ids []string, old []format1Order, tx *store.Tx) (orders []order.Order, err error) {
	inWarehouse := make([]format1Record, len(ids))
	if m.isBuiltIn(warehouse.Name, warehouse.Name) {
		inWarehouse, err = m.oldRecords(ctx, warehouse.Name, tx.Shard, ids)
	}
	for i, id := range ids {
		orders = append(orders, convertOrder(id, &old[i], &inWarehouse[i]))
	}
	return orders, err
}

func (m *migration) convertRecords(ctx context.Context, service string, ids []string, old []format1Record, tx *store.Tx) ([]inbox.Record, error) {
	if err := m.adoptPlainForm(ctx, tx.Shard, ids, old); err != nil {
		return nil, err
	}
	orders, err := m.readOrders(ctx, tx.Shard, ids)
	if err != nil {
		return nil, err
	}
	records := make([]inbox.Record, len(ids))
	for i, id := range ids {
		records[i] = old[i].Record
		if old[i].hasPlainForm() {
			records[i], err = renumber(&old[i], &orders[i], service, tx)
			if err != nil {
				return nil, err
			}
		}
		state, err := m.convertState(service, records[i].State, &orders[i])
		if err != nil {
			slog.Warn("left a damaged state as it is", "service", service, "order", id, "error", err)
			continue
		}
		records[i].State = state
	}
	return records, nil
}

// readOrders reads orders that have been converted. A damaged one is read as none.
func (m *migration) readOrders(ctx context.Context, shard store.Shard, ids []string) ([]order.Order, error) {
	orders, err := store.ReadFormat[order.Order](ctx, m.db, store.Format, shard.Orders(), ids)
	for i := range orders {
		orders[i].Env, orders[i].ID = m.db.Env, ids[i]
	}
	return orders, err
}

func (m *migration) convertState(service string, state []byte, o *order.Order) ([]byte, error) {
	switch {
	case m.isBuiltIn(service, warehouse.Name):
		return warehouse.FromFormat1(state)
	case m.isBuiltIn(service, points.Name):
		return points.Rule(m.cfg.Points.Price).FromFormat1(state, o)
	default:
		return state, nil
	}
}
