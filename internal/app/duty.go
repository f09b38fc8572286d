package app

import (
	"context"
	"log/slog"
	"time"

	"orderflow/internal/pace"
	"orderflow/internal/store"
)

// dutySlack is how long a duty's lease outlasts the pause between its passes.
const dutySlack = 5 * time.Second

// duty runs pass at intervals on one producer of the deployment. A pass must be
// harmless if two run at once, as they may when one is slow.
func (p *producer) duty(ctx context.Context, db *store.DB, name string, interval time.Duration, pass func(context.Context) error) {
	key, mine := db.DutyKey(name), false
	pace.Every(ctx, interval, func() {
		// Without Redis the last holder carries on, so that someone raises the alarm.
		if held, err := db.Lease(ctx, key, p.instance, interval+dutySlack); err == nil {
			mine = held
		}
		if !mine {
			return
		}
		if err := pass(ctx); err != nil && ctx.Err() == nil && len(p.health.Problems()) == 0 {
			slog.Warn("a duty failed, and will be tried again", "duty", name, "error", err)
		}
	})
	_ = db.Release(context.WithoutCancel(ctx), key, p.instance) // or else it lapses
}
