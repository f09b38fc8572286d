package ops

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"orderflow/internal/naming"
)

// BrokerWatch keeps the layout on brokers that work. It gives the topic back to
// one that has lost its disk, and moves the shards of one that stays down to
// the others, until it returns. The sweep republishes what is stranded there.
type BrokerWatch struct {
	*Deployment

	downSince map[string]time.Time
}

// NewBrokerWatch returns a watch that has seen nothing yet.
func (d *Deployment) NewBrokerWatch() *BrokerWatch { return &BrokerWatch{d, map[string]time.Time{}} }

// Pass looks at each broker once.
func (w *BrokerWatch) Pass(ctx context.Context) error {
	if err := w.DB.Refresh(ctx); err != nil {
		return err
	}
	layout := *w.DB.Layout()
	var down []string
	working := 0
	for broker, queues := range naming.ByBroker(layout.Queues) {
		// Whether it worked shows in the check, which needs fewer rights.
		_ = Setup{Config: w.Config, Redis: w.DB.Conn, Admin: w.admin}.provide(ctx, &layout, queues)
		err := w.admin.Check(ctx, queues)
		switch since, wasDown := w.downSince[broker]; {
		case err == nil:
			delete(w.downSince, broker)
			working++
		case slices.Contains(layout.Down, broker) || wasDown && time.Since(since) >= w.Config.RocketMQ.FailoverAfter:
			down = append(down, broker)
		case !wasDown:
			w.downSince[broker] = time.Now()
		}
	}
	if slices.Sort(down); working == 0 || slices.Equal(down, layout.Down) {
		return nil
	}
	slog.Warn("moving shards between brokers", "down", down, "were down", layout.Down)
	layout.Down = down
	return w.DB.SaveLayout(ctx, layout)
}
