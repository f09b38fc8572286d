package ops

import (
	"context"
	"errors"
	"strings"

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
	return d.act(cases, Retried, by, (*inbox.Store).Retry, func(s *inbox.Store, letter inbox.Buried) (error, error) {
		return s.Revive(ctx, letter, by)
	})
}

// Skip moves a page of cases on without effects, and sets each one's Result.
func (d *Deployment) Skip(ctx context.Context, cases []Case, by store.Operator) error {
	if strings.TrimSpace(by.Reason) == "" {
		return errors.New("a skip needs a reason")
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
