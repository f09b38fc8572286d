package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"orderflow/internal/display"
	"orderflow/internal/naming"
	"orderflow/internal/ops"
	"orderflow/internal/store"
)

// shownCases is how many cases a command prints, unless told otherwise.
const shownCases = 200

func parkedCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "parked", Short: "List, retry or skip parked orders and dead letters"}
	cmd.AddCommand(
		lookCommand("list [ORDER]", "List parked orders, dead letters and rejected commands", printCases),
		lookCommand("show [ORDER]", "Show why an order is held, and the messages that wait", printDetails),
		actCommand("retry", "Try again now", (*ops.Deployment).Retry),
		actCommand("skip", "Move past the event that holds an order, with no effects", (*ops.Deployment).Skip),
	)
	return cmd
}

// caseReport is what the parked commands print.
type caseReport struct {
	Matched int `json:"matched"`
	// Done counts those that were retried or skipped.
	Done   int  `json:"done"`
	DryRun bool `json:"dryRun,omitzero"`
	// Cases holds the first of those that matched.
	Cases []ops.Case `json:"cases"`
}

type selection struct {
	ops.Filter

	all   bool
	limit int
}

func (s *selection) addFlags(cmd *cobra.Command) {
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.Flags().StringVar(&s.Service, "service", "", "only in this service, or in the intake")
	cmd.Flags().StringVar(&s.Cause, "cause", "", "only where the cause holds this text")
	cmd.Flags().StringVar((*string)(&s.State), "state", "", fmt.Sprintf("one of %v; parked and dead by default", ops.States))
	cmd.Flags().BoolVar(&s.all, "all", false, "every order that matches")
	cmd.Flags().IntVar(&s.limit, "limit", shownCases, "print at most this many")
}

// walk gathers the matching cases, after act has had each page.
func (s *selection) walk(ctx context.Context, d *ops.Deployment, args []string, act func([]ops.Case) error) (r caseReport, err error) {
	if len(args) > 0 {
		if s.ID = strings.TrimSpace(args[0]); s.ID == "" {
			return r, errors.New("the order id is empty")
		}
	}
	err = d.Cases(ctx, s.Filter, func(cases []ops.Case) error {
		if err := act(cases); err != nil {
			return err
		}
		for _, c := range cases {
			if r.Matched++; c.Result == ops.Retried || c.Result == ops.Skipped {
				r.Done++
			}
			if len(r.Cases) < s.limit {
				r.Cases = append(r.Cases, c)
			}
		}
		return nil
	})
	if err != nil || r.Matched > 0 || s.ID == "" {
		return r, err
	}
	if known, err := d.Knows(ctx, s.ID); !known {
		return r, cmp.Or(err, fmt.Errorf("there is no order or dead letter %q", s.ID))
	}
	return r, nil
}

// narrow keeps a retry or a skip from reaching further than its operator thinks.
func (s *selection) narrow(ctx context.Context, d *ops.Deployment, args []string, reason string) error {
	probe := s.Filter
	if len(args) > 0 {
		// Where the order is parked, leave alone the services that are only retrying it.
		probe.ID = strings.TrimSpace(args[0])
		parked, err := d.Finds(ctx, probe)
		s.AnyState = !parked
		return err
	}
	if probe.Cause = reason; s.Cause != "" || len(reason) < len("422") {
		return nil
	}
	if isCause, err := d.Finds(ctx, probe); err != nil || isCause {
		return cmp.Or(err, fmt.Errorf("--reason is a note for the audit log, and picks nothing; to pick by cause, add --cause %s", display.Word(reason)))
	}
	return nil
}

func lookCommand(use, short string, render func(printer, caseReport)) *cobra.Command {
	var s selection
	cmd := &cobra.Command{Use: use, Short: short}
	s.addFlags(cmd)
	cmd.Flags().StringVar(&s.Cause, "reason", "", "the same as --cause")
	return connected(cmd, func(cmd *cobra.Command, args []string, d *ops.Deployment) error {
		s.AnyState = len(args) > 0
		r, err := s.walk(cmd.Context(), d, args, func([]ops.Case) error { return nil })
		if err != nil {
			return err
		}
		return report(cmd, r, render)
	})
}

func actCommand(verb, short string, act func(*ops.Deployment, context.Context, []ops.Case, store.Operator) error) *cobra.Command {
	var s selection
	var by store.Operator
	var dryRun bool
	cmd := &cobra.Command{Use: verb + " ORDER | --all", Short: short}
	s.addFlags(cmd)
	addOperatorFlags(cmd, &by)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list what matches")
	return connected(cmd, func(cmd *cobra.Command, args []string, d *ops.Deployment) error {
		if s.all == (len(args) > 0) {
			return errors.New("name one order, or pass --all")
		}
		if verb == "skip" && !dryRun && strings.TrimSpace(by.Reason) == "" {
			return errors.New("a skip needs --reason, since the event will never take effect")
		}
		if err := s.narrow(cmd.Context(), d, args, by.Reason); err != nil {
			return err
		}
		r, err := s.walk(cmd.Context(), d, args, func(cases []ops.Case) error {
			if dryRun {
				return nil
			}
			return act(d, cmd.Context(), cases, by)
		})
		if err != nil {
			return err
		}
		r.DryRun = dryRun
		return report(cmd, r, printCases)
	})
}

// stateName adds what a state means in the intake.
func stateName(c ops.Case) string {
	switch {
	case c.Service != naming.Intake:
		return string(c.State)
	case c.State == ops.Dead:
		return "dead (rejected)"
	default:
		return "early (waiting)"
	}
}

func printCases(p printer, r caseReport) {
	var rows []table.Row
	for _, c := range r.Cases {
		rows = append(rows, table.Row{
			c.Service, cmp.Or(c.LetterID, c.OrderID), c.Messages[0].Tag, cmp.Or(c.Result, stateName(c)), c.Since, c.Attempts, len(c.Messages) - 1, c.Cause,
		})
	}
	p.table(table.Row{"service", "order", "event", "state", "since", "attempts", "behind", "cause"}, rows)
	printTotal(p, r)
}

func printDetails(p printer, r caseReport) {
	for _, c := range r.Cases {
		p.line("%s in %s: %s since %s, after %s", cmp.Or(c.LetterID, c.OrderID), c.Service, stateName(c), c.Since, display.Count(c.Attempts, "attempt"))
		p.line("  cause:  %s", c.Cause)
		if c.Detail != "" {
			p.line("  answer: %s", c.Detail)
		}
		for _, m := range c.Messages {
			p.line("  %s at %s queue %d offset %d: %s%s", m.Tag, m.Position.Broker, m.Position.Queue, m.Position.Offset, m.Body, m.Binary)
		}
		p.line("")
	}
	printTotal(p, r)
}

func printTotal(p printer, r caseReport) {
	if len(r.Cases) < r.Matched {
		p.line("... and %d more", r.Matched-len(r.Cases))
	}
	switch {
	case r.Matched == 0:
		p.line("Nothing is held that matches.")
	case r.DryRun:
		p.line("%d matched. Nothing was changed.", r.Matched)
	case r.Done > 0:
		p.line("%d of %d done.", r.Done, r.Matched)
	}
}
