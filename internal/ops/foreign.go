package ops

import (
	"context"
	"errors"
	"slices"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/intake"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/order"
	"orderflow/internal/outbox"
	"orderflow/internal/store"
)

// This file goes over foreign messages that are on the broker: to replay them, or to check a mapping.

// replayForeign offers the selected foreign messages again. Those that were taken before are duplicates.
func (d *Deployment) replayForeign(ctx context.Context, r Replay, result *Replayed) error {
	queues, err := d.intake.Queues(ctx)
	if err != nil {
		return err
	}
	counts, preview := ReplayedService{Name: naming.Intake}, intake.NewDryRun(d.orders)
	replayPage := func(page []event.Message) error {
		messages, offers, err := d.selectForeign(ctx, r.Selection, page)
		if err != nil || len(messages) == 0 {
			return err
		}
		result.Events += len(messages)
		r.Progress(len(messages))
		outcomes, err := preview.Take(ctx, offers)
		for _, outcome := range outcomes {
			counts.add(outcome.Fate)
		}
		if err != nil || !r.Apply {
			return err
		}
		return d.intake.Receive(ctx, messages)
	}
	for _, queue := range queues {
		if err := r.scan(ctx, d.admin, d.intake.Group(queue.Topic), queue, replayPage); err != nil {
			return err
		}
	}
	for range preview.Waiting() {
		counts.Blocked++
	}
	result.Services = append(result.Services, counts)
	return nil
}

// add leaves out an offer that waits, since it may have another outcome yet.
func (s *ReplayedService) add(fate order.Fate) {
	switch fate {
	case order.Accepted:
		s.Apply++
	case order.Duplicate, order.Ignored:
		s.Duplicate++
	case order.Rejected:
		s.Blocked++
	default:
	}
}

// selectForeign returns the foreign messages that fit a selection, and their offers.
func (d *Deployment) selectForeign(ctx context.Context, s Selection, page []event.Message) (messages []event.Message, offers []order.Offer, err error) {
	fits := func(offer order.Offer) bool {
		e := event.Event{Type: event.TypeOfTag(offer.Message.Tag), Data: event.Data{OrderID: offer.OrderID}}
		if offer.Report != nil {
			e.Type = offer.Report.Command.Event.Type
		}
		return s.fits(e, offer.Message.Stored)
	}
	for _, m := range page {
		if !m.Foreign() {
			continue
		}
		made, err := d.intake.Offers(ctx, m)
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(made, fits) {
			messages, offers = append(messages, m), append(offers, made...)
		}
	}
	return messages, offers, nil
}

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
