package ops

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"

	"orderflow/internal/inbox"
	"orderflow/internal/store"
)

// The results of a retry or a skip that went through.
const (
	Retried = "retried"
	Skipped = "skipped"
)

// Retry tries a page of cases again, and sets each one's Result.
func (d *Deployment) Retry(ctx context.Context, cases []Case, by store.Operator) error {
	if cases[0].inIntake() {
		return actOnEach(ctx, cases, by, d.retryInIntake)
	}
	return d.act(cases, Retried, by, (*inbox.Store).Retry, func(s *inbox.Store, letter inbox.Buried) (error, error) {
		if d.isForIntake(letter) {
			return d.handToIntake(ctx, s, letter, by)
		}
		return s.Revive(ctx, letter, by)
	})
}

func (d *Deployment) isForIntake(letter inbox.Buried) bool {
	return len(d.DB.Layout().IntakeTopics) > 0 && letter.Message.Foreign()
}

// actOnEach takes each order's cases in turn, and several orders at once, so that they share their writes.
func actOnEach(ctx context.Context, cases []Case, by store.Operator, act func(context.Context, *Case, store.Operator) (string, error)) error {
	const atOnce = 64
	byOrder := map[string][]*Case{}
	for i := range cases {
		id := cmp.Or(cases[i].OrderID, cases[i].LetterID)
		byOrder[id] = append(byOrder[id], &cases[i])
	}
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, ofOrder := range byOrder {
		group.Go(func() error {
			for _, c := range ofOrder {
				result, err := act(ctx, c, by)
				if err != nil {
					return err
				}
				c.Result = result
			}
			return nil
		})
	}
	return group.Wait()
}

// Skip moves a page of cases on without effects, and sets each one's Result.
func (d *Deployment) Skip(ctx context.Context, cases []Case, by store.Operator) error {
	if strings.TrimSpace(by.Reason) == "" {
		return errors.New("a skip needs a reason")
	}
	if cases[0].inIntake() {
		return actOnEach(ctx, cases, by, d.skipInIntake)
	}
	return d.act(cases, Skipped, by, (*inbox.Store).Skip, func(s *inbox.Store, letter inbox.Buried) (error, error) {
		return nil, s.Discard(ctx, letter, by)
	})
}

func (d *Deployment) act(
	cases []Case, success string, by store.Operator,
	onOrders func(*inbox.Store, []inbox.Held, store.Operator) ([]bool, error),
	onLetter func(*inbox.Store, inbox.Buried) (refusal, err error),
) error {
	services, err := d.pick(cases[0].Service)
	if err != nil {
		return err
	}
	if cases[0].State == Dead {
		refusal, err := onLetter(services[0], cases[0].letter)
		if cases[0].Result = success; refusal != nil {
			cases[0].Result = "still unreadable: " + refusal.Error()
		}
		return err
	}
	held := make([]inbox.Held, len(cases))
	for i, c := range cases {
		held[i] = c.held
	}
	done, err := onOrders(services[0], held, by)
	for i := range cases {
		if cases[i].Result = success; !done[i] {
			cases[i].Result = "left alone: it has moved on, is being tried now, or has not failed"
		}
	}
	return err
}
