package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"orderflow/internal/event"
	"orderflow/internal/naming"
	"orderflow/internal/ops"
)

func traceCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "trace ORDER", Short: "Tell an order's whole story, given its id or an event's", Args: cobra.ExactArgs(1)}
	return connected(cmd, func(cmd *cobra.Command, args []string, d *ops.Deployment) error {
		trace, err := d.Trace(cmd.Context(), strings.TrimSpace(args[0]))
		if err != nil {
			return err
		}
		return report(cmd, trace, printTrace)
	})
}

func printTrace(p printer, t *ops.Trace) {
	if t.Status == "" {
		p.line("Order %s", t.OrderID)
	} else {
		p.line("Order %s is %s: %s %s, user %s", t.OrderID, t.Status, event.FormatAmount(t.PayAmount, t.Currency), t.Currency, t.UserID)
	}
	for _, e := range t.Events {
		p.line("")
		p.line("%d. %s  %s", e.Sequence, strings.TrimSpace(string(e.Type)+" "+e.Ref), e.EventID)
		if e.Accepted != 0 {
			p.line("accepted   %s", e.Accepted)
		}
		if m := e.Message; m != nil {
			p.line("published  %s  %s queue %d offset %d, message %s", when(m.Stored), m.Broker, m.Queue, m.Offset, cmp.Or(m.ID, "not found there"))
		}
		var rows []table.Row
		for _, s := range e.Steps {
			rows = append(rows, table.Row{s.Service, s.Outcome, when(s.Time), s.Attempts, s.Replica, s.Cause})
		}
		p.table(table.Row{"service", "outcome", "time", "attempts", "replica", ""}, rows)
	}
	var held []table.Row
	for _, c := range t.Held {
		if c.Service == naming.Intake {
			held = append(held, table.Row{c.LetterID, c.Messages[0].Tag, stateName(c), c.Since, c.Cause})
		}
	}
	if len(held) > 0 {
		p.line("")
		p.table(table.Row{"message", "tag", "state", "since", "cause"}, held)
	}
	p.line("")
	p.line("%s", t.Verdict)
}

func when(t event.Time) string {
	if t == 0 {
		return "-"
	}
	return fmt.Sprint(t)
}
