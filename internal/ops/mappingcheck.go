package ops

import (
	"context"
	"errors"
	"slices"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/intake"
	"orderflow/internal/mq"
	"orderflow/internal/outbox"
	"orderflow/internal/store"
)

// MappingCheck shows what foreign messages would give. It needs neither setup nor the
// plain form to be on, and it joins no group, moves no offset and writes nothing.
type MappingCheck struct {
	Config *config.Config

	check *intake.Check
	conn  *store.Conn
	// alone says why the stored orders are not taken into account, or is nil.
	alone error
}

// MappingReport is the result of a MappingCheck.
type MappingReport struct {
	Tags []intake.TagReport `json:"tags"`
	// WithoutOrders says why the stored orders were not taken into account, if they were not.
	WithoutOrders string `json:"withoutStoredOrders,omitempty"`
}

// Open begins the check. It needs Close.
func (c *MappingCheck) Open(ctx context.Context) error {
	mapper, err := c.Config.Mapper()
	if err != nil {
		return err
	}
	c.conn, err = store.Dial(c.Config.Redis, c.Config.Env)
	if err != nil {
		return err
	}
	var stored *outbox.Orders
	db, err := c.conn.Open(ctx)
	if err == nil {
		stored = outbox.NewOrders(db, 0)
	}
	c.check, c.alone = intake.NewCheck(mapper, stored), err
	return nil
}

// Close ends what Open began.
func (c *MappingCheck) Close() { _ = c.conn.Close() }

// Add checks more messages.
func (c *MappingCheck) Add(ctx context.Context, messages []event.Message) error {
	return c.check.Add(ctx, messages)
}

// Progress hears how long a piece of work is, and how much more of it is done.
type Progress interface {
	SetTotal(total int64)
	Add(done int)
}

// AddTopics checks what the intake's topics have stored within the selection's times.
func (c *MappingCheck) AddTopics(ctx context.Context, s Selection, progress Progress) error {
	admin := mq.NewAdmin(c.Config.RocketMQ)
	defer admin.Close()
	own := c.Config.RocketMQ.Topic
	topics := c.Config.ForeignTopics(own)
	if _, err := admin.Route(ctx, own); errors.Is(err, mq.ErrNoRoute) && len(topics) > 1 { // setup has not run yet
		topics = slices.DeleteFunc(topics, func(topic string) bool { return topic == own })
	}
	queues, err := admin.Routes(ctx, topics)
	if err != nil {
		return err
	}
	var total int64
	for _, queue := range queues {
		first, end, err := admin.Span(ctx, queue, s.From)
		if err != nil {
			return err
		}
		total += end - first
	}
	progress.SetTotal(total)
	for _, queue := range queues {
		err := s.scan(ctx, admin, mq.ToolsGroup, queue, func(page []event.Message) error {
			progress.Add(len(page))
			return c.Add(ctx, page)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Report returns the result.
func (c *MappingCheck) Report() MappingReport {
	report := MappingReport{Tags: c.check.Finish()}
	if c.alone != nil {
		report.WithoutOrders = c.alone.Error()
	}
	return report
}
