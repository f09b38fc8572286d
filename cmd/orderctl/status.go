package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"orderflow/internal/display"
	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/ops"
	"orderflow/internal/pace"
)

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status", Short: "Show replicas, lag, held orders, the outbox and alerts", Args: cobra.NoArgs}
	watch := cmd.Flags().Bool("watch", false, "show it again every second")
	return connected(cmd, func(cmd *cobra.Command, _ []string, d *ops.Deployment) error {
		show := func() error {
			status, err := d.Status(cmd.Context())
			if *watch && term.IsTerminal(int(os.Stdout.Fd())) {
				fmt.Print("\x1b[H\x1b[J")
			}
			if err != nil {
				return err
			}
			return report(cmd, status, printStatus)
		}
		if !*watch {
			return show()
		}
		pace.Every(cmd.Context(), time.Second, func() {
			if err := show(); err != nil && cmd.Context().Err() == nil {
				printer{cmd.ErrOrStderr()}.line("%v", err)
			}
		})
		return nil
	})
}

func printStatus(p printer, status ops.Status) {
	age := func(since event.Time) string {
		if since == 0 {
			return "-"
		}
		return display.Age(status.Time.Sub(since))
	}
	p.line("%s: %s; outbox: %s, oldest %s; %s, skew %.2f", status.Env, display.Count(len(status.Producers), "producer"),
		display.Count(status.Outbox.Events, "event"), age(status.Outbox.Oldest), display.Count(len(status.Queues), "queue"), status.Skew)
	p.line("")
	var rows []table.Row
	for _, s := range status.Readers() {
		rows = append(rows, table.Row{
			s.Name, len(s.Replicas), s.Handled, s.Lag, age(s.LagSince), s.Waiting + s.Early,
			s.Held[inbox.Retrying].Orders, s.Held[inbox.Parked].Orders, s.DeadLetters,
		})
	}
	p.table(table.Row{"service", "replicas", "handled", "lag", "lag age", "waiting", "retrying", "parked", "dead"}, rows)
	if in := status.Intake; in != nil {
		p.line("")
		p.line("The intake reads %v: %d accepted, %d duplicates, %d ignored, %d waiting, %d rejected", in.Topics, in.Handled, in.Duplicates, in.Ignored, in.Early, in.DeadLetters)
	}
	for _, producer := range status.Producers {
		for thing, reason := range producer.WaitingFor {
			p.line("producer %s waits for %s: %s", producer.Instance, thing, reason)
		}
	}
	for _, a := range status.Alerts {
		p.line("")
		p.line("! %s (%s): %s", a.Name, cmp.Or(a.Service, status.Env), a.Text)
		p.line("  %s", a.Remedy)
	}
}
