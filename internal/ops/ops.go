// Package ops holds what is done to a deployment as a whole: by operators,
// through orderctl, and by the producer on their behalf.
package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/intake"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/outbox"
	"orderflow/internal/store"
)

// Deployment is one environment, seen from outside.
type Deployment struct {
	Config *config.Config
	DB     *store.DB
	// Rules is needed for previews, replays and reconciling.
	Rules Rules

	decoder  event.Decoder
	admin    *mq.Admin
	orders   *outbox.Orders
	intake   *intake.Intake
	services []*inbox.Store
}

// New returns the deployment with the named services.
func New(cfg *config.Config, db *store.DB, admin *mq.Admin, services []string) *Deployment {
	d := &Deployment{Config: cfg, DB: db, decoder: event.Decoder{Env: db.Env}, admin: admin, orders: outbox.NewOrders(db, cfg.Outbox.Limit)}
	d.intake = intake.New(cfg, db, admin, d.orders)
	for _, name := range services {
		d.services = append(d.services, inbox.NewStore(db, name))
	}
	return d
}

// Open connects to a deployment. An operator's settings need not list its services.
func Open(ctx context.Context, cfg *config.Config) (*Deployment, error) {
	conn, err := store.Dial(cfg.Redis, cfg.Env)
	if err != nil {
		return nil, err
	}
	db, err := conn.Open(ctx)
	var names []string
	if err == nil {
		names, err = activeServices(ctx, cfg, conn)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return New(cfg, db, mq.NewAdmin(cfg.RocketMQ), names), nil
}

// activeServices returns all that were set up and are not switched off.
func activeServices(ctx context.Context, cfg *config.Config, conn *store.Conn) ([]string, error) {
	recorded, err := conn.Services(ctx)
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(recorded)), cfg.SwitchedOff)
	if len(names) == 0 {
		return nil, errors.New("every service is switched off")
	}
	return names, nil
}

// Close ends what Open began.
func (d *Deployment) Close() {
	d.admin.Close()
	_ = d.DB.Close()
}

// Services returns the names of the services.
func (d *Deployment) Services() []string {
	names := make([]string, len(d.services))
	for i, s := range d.services {
		names[i] = s.Service
	}
	return names
}

// Holders returns the names under which cases can be held: the services, and the intake.
func (d *Deployment) Holders() []string {
	if slices.Contains(d.Services(), naming.Intake) {
		return d.Services()
	}
	return append(d.Services(), naming.Intake)
}

// pickHolders is pick for a name that may also be the intake's.
func (d *Deployment) pickHolders(name string) (services []*inbox.Store, withIntake bool, err error) {
	services, err = d.pick(name)
	if name == naming.Intake {
		return services, true, nil
	}
	return services, name == "", err
}

// pick returns the named service or, for no name, all.
func (d *Deployment) pick(name string) ([]*inbox.Store, error) {
	if name == "" {
		return d.services, nil
	}
	i := slices.Index(d.Services(), name)
	if i < 0 {
		return nil, fmt.Errorf("%q is not one of the services %v", name, d.Services())
	}
	return d.services[i : i+1], nil
}

func (d *Deployment) group(service, topic string) string {
	return d.DB.Layout().Group(d.DB.Env, service, topic)
}

// queues returns every queue that the services read.
func (d *Deployment) queues(ctx context.Context) ([]naming.Queue, error) {
	return d.admin.Routes(ctx, d.DB.Layout().Topics(d.Config.RocketMQ.ExtraTopics))
}

// SetPaused pauses or resumes a service. Its replicas follow within a second.
func (d *Deployment) SetPaused(ctx context.Context, service string, paused bool, by store.Operator) error {
	if _, err := d.pick(cmp.Or(service, " ")); err != nil {
		return err
	}
	return d.DB.SetPaused(ctx, service, paused, by)
}

// eachOrder visits the ids of all the producer's orders, in pages.
func (d *Deployment) eachOrder(ctx context.Context, visit func(store.Shard, []string) error) error {
	for _, shard := range d.DB.Shards {
		for ids, err := range d.orders.IDs(ctx, shard) {
			if err == nil {
				err = visit(shard, ids)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// recordsOf reads the orders' records, by service and then by order.
func recordsOf(ctx context.Context, services []*inbox.Store, orderIDs ...string) (records [][]inbox.Record, err error) {
	records = make([][]inbox.Record, len(services))
	for i, service := range services {
		if records[i], err = service.Records(ctx, orderIDs...); err != nil {
			return nil, err
		}
	}
	return records, nil
}
