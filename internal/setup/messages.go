package setup

import (
	"context"
	"errors"
	"fmt"

	"orderflow/internal/intake"
	"orderflow/internal/mq"
	"orderflow/internal/order"
)

// readDetails reads a step's message, where the records do not tell enough.
func (m *migration) readDetails(ctx context.Context, o *order.Order, s *step, views []view) error {
	if m.mapper == nil {
		if s.message != nil {
			return fmt.Errorf("migrate the plain-form messages that wait: %w", intake.ErrOff)
		}
		return nil
	}
	switch {
	case s.message != nil:
		s.report, _ = m.mapper.ReadAsFormat1(*s.message) // without one, the records serve
	case s.needsMessage(views):
		return m.findMessage(ctx, o.ID, s)
	}
	return nil
}

// findMessage looks for a step's message on the broker. A position names no topic.
func (m *migration) findMessage(ctx context.Context, orderID string, s *step) error {
	if err := m.lookUpQueues(ctx); err != nil {
		return err
	}
	for _, queue := range m.queues {
		if queue.Broker != s.position.Broker || queue.ID != s.position.Queue {
			continue
		}
		found, err := m.admin.Read(ctx, mq.ToolsGroup, queue, s.position.Offset, 1)
		if err != nil {
			return err
		}
		for _, message := range found {
			report, err := m.mapper.ReadAsFormat1(message)
			if err == nil && message.Position == s.position && s.isMadeBy(orderID, report) {
				s.message, s.report = &message, report
			}
		}
	}
	return nil
}

func (m *migration) lookUpQueues(ctx context.Context) error {
	if m.queues != nil {
		return nil
	}
	// Once a broker has registered, a topic without a route is gone, and not just away.
	if _, err := m.admin.Brokers(ctx); err != nil {
		return err
	}
	for _, topic := range m.cfg.ForeignTopics(m.db.Layout().Topic()) {
		route, err := m.admin.Route(ctx, topic)
		if err != nil && !errors.Is(err, mq.ErrNoRoute) {
			return err
		}
		m.queues = append(m.queues, route...)
	}
	return nil
}
