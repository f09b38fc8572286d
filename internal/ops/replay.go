package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/pace"
	"orderflow/internal/store"
)

const (
	keptReplayed = 100
	// roomPatience is how long a replay waits for a service that has no room and makes no progress.
	roomPatience = time.Minute
)

// Replay goes over past events again. It writes nothing unless Apply is set, and
// then hands each service only what it lacks: so it resumes by being repeated.
type Replay struct {
	Selection

	Service  string
	Apply    bool
	By       store.Operator
	Progress func(events int)
}

// Replayed is what a replay has done, or would do.
type Replayed struct {
	Applied  bool              `json:"applied"`
	Events   int               `json:"events"`
	Services []ReplayedService `json:"services"`
	// Notable holds the first of the events that are not duplicates.
	Notable []ReplayedEvent `json:"notable"`
}

// ReplayedService counts the fates of the events in one service.
type ReplayedService struct {
	Name      string `json:"name"`
	Apply     int    `json:"apply"`
	Duplicate int    `json:"duplicate"`
	Blocked   int    `json:"blocked"`
}

// ReplayedEvent is the fate of one event in one service.
type ReplayedEvent struct {
	Service string     `json:"service"`
	OrderID string     `json:"orderId"`
	Tag     string     `json:"tag"`
	Fate    inbox.Fate `json:"fate"`
	Cause   string     `json:"cause,omitempty"`
}

// Replay runs a replay.
func (d *Deployment) Replay(ctx context.Context, r Replay) (Replayed, error) {
	result := Replayed{Applied: r.Apply}
	services, withIntake, err := d.pickHolders(r.Service)
	withIntake = withIntake && r.FromBroker && len(d.DB.Layout().IntakeTopics) > 0
	if err == nil && len(services) == 0 && !withIntake {
		err = errors.New("the intake replays only from the broker, and with the plain form on")
	}
	if err == nil && r.Apply {
		err = d.DB.Record(ctx, r.action("replay", r.describe()))
	}
	if err != nil {
		return result, err
	}
	// From the broker an order may come again in a later page, so a preview
	// remembers the records that it has changed.
	changed := make([]map[string]*inbox.Record, len(services))
	for i, s := range services {
		changed[i], result.Services = map[string]*inbox.Record{}, append(result.Services, ReplayedService{Name: s.Service})
	}
	delivered := 0
	r.trimmedToo = true
	err = d.eachPicked(ctx, r.Selection, func(page []picked) error {
		page = slices.DeleteFunc(page, func(p picked) bool { return p.context })
		result.Events += len(page)
		r.Progress(len(page))
		for i, s := range services {
			lacking, err := d.rehearsePage(ctx, s, page, changed[i], &result.Services[i], &result.Notable)
			if r.Apply || !r.FromBroker {
				clear(changed[i])
			}
			if err == nil && r.Apply && len(lacking) > 0 {
				err, delivered = d.deliver(ctx, s, lacking), delivered+len(lacking)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && withIntake {
		var counts ReplayedService
		counts, err = d.replayForeign(ctx, r, &result.Events)
		result.Services, delivered = append(result.Services, counts), delivered+counts.Apply
	}
	if err == nil && r.Apply {
		err = d.DB.Record(ctx, r.action("replay finished", fmt.Sprint(delivered, " events delivered")))
	}
	return result, err
}

func (r Replay) action(what, subject string) store.Action {
	action := r.By.Did(what)
	action.Service, action.OrderID, action.Subject = r.Service, r.OrderID, subject
	return action
}

func (s Selection) describe() string {
	text := "from the history"
	if s.FromBroker {
		text = "from the broker"
	}
	if len(s.Types) > 0 {
		text += fmt.Sprint(", ", s.Types)
	}
	if s.From != 0 {
		text += fmt.Sprint(", since ", s.From)
	}
	if s.To != 0 {
		text += fmt.Sprint(", before ", s.To)
	}
	return text
}

func idsOf(page []picked) []string {
	ids := make([]string, len(page))
	for i, p := range page {
		ids[i] = p.orderID
	}
	return slices.Compact(ids)
}

// rehearsePage counts the page's fates, and returns the messages that the service lacks.
func (d *Deployment) rehearsePage(
	ctx context.Context, s *inbox.Store, page []picked, changed map[string]*inbox.Record, counts *ReplayedService, notable *[]ReplayedEvent,
) (lacking []event.Message, err error) {
	ids := idsOf(page)
	records, err := s.Records(ctx, ids...)
	if err != nil {
		return nil, err
	}
	stored := make(map[string]*inbox.Record, len(ids))
	for i, id := range ids {
		stored[id] = &records[i]
	}
	rehearsal := d.rehearse(s)
	for _, p := range page {
		record := cmp.Or(changed[p.orderID], stored[p.orderID])
		fate, isNew := rehearsal.Play(record, p.message)
		if isNew {
			changed[p.orderID], lacking = record, append(lacking, p.message)
		}
		switch fate {
		case inbox.Duplicate:
			counts.Duplicate++
			continue
		case inbox.WouldApply:
			counts.Apply++
		case inbox.Blocked, inbox.Unreadable:
			counts.Blocked++
		}
		if len(*notable) < keptReplayed {
			*notable = append(*notable, ReplayedEvent{s.Service, p.orderID, p.message.Tag, fate, record.Hold.Cause})
		}
	}
	return lacking, nil
}

// deliver waits for room first, so that a replay does not pause the service.
func (d *Deployment) deliver(ctx context.Context, s *inbox.Store, messages []event.Message) error {
	handled, deadline := int64(-1), time.Time{}
	err := pace.Retry(ctx, func() error {
		stats, err := s.Stats(ctx)
		if err != nil || stats.Waiting <= d.Config.Consumer.MaxWaiting/2 {
			return err
		}
		if stats.Handled != handled {
			handled, deadline = stats.Handled, time.Now().Add(roomPatience)
		}
		if time.Now().After(deadline) {
			return pace.Final(fmt.Errorf("%s holds %d events and handles none; see `orderctl status`, then repeat this to resume", s.Service, stats.Waiting))
		}
		return errors.New("no room yet")
	})
	if err != nil {
		return err
	}
	return s.Deliver(messages)
}
