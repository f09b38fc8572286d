package ops

import (
	"context"
	"maps"
	"math"
	"slices"

	"orderflow/internal/event"
	"orderflow/internal/naming"
	"orderflow/internal/store"
)

// startIntake has a new intake begin where the furthest service is. That service has kept all
// that lies before: as dead letters or, in stored format 1, as steps that the migration has
// given their orders. One that ignores some types may have kept nothing of those, and so does not lead.
func (s Setup) startIntake(ctx context.Context, layout *store.Layout, queues []naming.Queue) error {
	topic := queues[0].Topic
	existing, err := s.Admin.Groups(ctx, queues[0].Broker)
	if err != nil {
		return err
	}
	services, err := s.Redis.Services(ctx)
	if err != nil {
		return err
	}
	maps.DeleteFunc(services, func(service string, _ event.Time) bool {
		return !slices.Contains(existing, layout.Group(s.Config.Env, service, topic))
	})
	group := naming.IntakeGroup(s.Config.Env, topic)
	for _, queue := range queues {
		own, err := s.Admin.GroupOffset(ctx, group, queue)
		if err != nil {
			return err
		}
		if own > 0 || len(services) == 0 { // it has read this queue before, or no service has
			continue
		}
		slowest, furthest := int64(math.MaxInt64), int64(0)
		for service := range services {
			offset, err := s.Admin.GroupOffset(ctx, layout.Group(s.Config.Env, service, topic), queue)
			if err != nil {
				return err
			}
			slowest = min(slowest, offset)
			if len(s.Config.Services[service].IgnoreTypes) == 0 {
				furthest = max(furthest, offset)
			}
		}
		if err := s.Admin.Commit(ctx, group, queue, max(slowest, furthest)); err != nil {
			return err
		}
	}
	return nil
}
