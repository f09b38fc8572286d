package main

import (
	"errors"
	"slices"

	"github.com/jedib0t/go-pretty/v6/progress"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"orderflow/internal/event"
	"orderflow/internal/ops"
)

func replayCommand() *cobra.Command {
	var r ops.Replay
	cmd := &cobra.Command{Use: "replay", Short: "Preview past events against the services, or deliver what they lack", Args: cobra.NoArgs}
	flags := cmd.Flags()
	flags.StringVar(&r.Service, "service", "", "only for this service")
	addSelectionFlags(cmd, &r.Selection)
	types := flags.StringSlice("type", nil, "only these events, such as OrderPaid or one of the shop's own")
	source := flags.String("source", "history", "history, or broker")
	flags.BoolVar(&r.Apply, "apply", false, "deliver what is missing; repeat it to resume")
	rebuild := flags.Bool("rebuild", false, "run today's handlers from empty state, and compare the totals")
	cmd.MarkFlagsMutuallyExclusive("apply", "rebuild")
	addOperatorFlags(cmd, &r.By)
	return connected(cmd, func(cmd *cobra.Command, _ []string, d *ops.Deployment) error {
		if r.FromBroker = *source == "broker"; !r.FromBroker && *source != "history" {
			return errors.New("--source must be history or broker")
		}
		for _, name := range *types {
			r.Types = append(r.Types, event.TypeOfTag(name))
		}
		bar := startBar("events", 0, progress.UnitsDefault)
		r.Progress = bar.Add
		if *rebuild {
			totals, err := d.Rebuild(cmd.Context(), r)
			if bar.stop(); err != nil {
				return err
			}
			return report(cmd, totals, printRebuilt)
		}
		result, err := d.Replay(cmd.Context(), r)
		if bar.stop(); err != nil {
			return err
		}
		return report(cmd, result, printReplayed)
	})
}

func printReplayed(p printer, r ops.Replayed) {
	var notable, counts []table.Row
	for _, e := range r.Notable {
		notable = append(notable, table.Row{e.Service, e.OrderID, e.Tag, string(e.Fate), e.Cause})
	}
	for _, s := range r.Services {
		counts = append(counts, table.Row{s.Name, s.Apply, s.Duplicate, s.Blocked})
	}
	if p.table(table.Row{"service", "order", "event", "fate", ""}, notable); len(notable) > 0 {
		p.line("")
	}
	p.table(table.Row{"service", "apply", "duplicate", "blocked"}, counts)
	if r.Applied {
		p.line("%d events replayed. The services now handle those that they lacked.", r.Events)
	} else {
		p.line("%d events previewed. Nothing was written; --apply delivers what is missing.", r.Events)
	}
}

// printRebuilt prints the totals that differ first.
func printRebuilt(p printer, totals []ops.Rebuilt) {
	differ := slices.DeleteFunc(slices.Clone(totals), func(t ops.Rebuilt) bool { return t.Replayed == t.Stored })
	equal := slices.DeleteFunc(totals, func(t ops.Rebuilt) bool { return t.Replayed != t.Stored })
	var rows []table.Row
	for _, t := range slices.Concat(differ, equal)[:min(shownCases, len(differ)+len(equal))] {
		rows = append(rows, table.Row{t.Service, t.Name, t.Of, t.Replayed, t.Stored, t.Replayed - t.Stored})
	}
	p.table(table.Row{"service", "total", "of", "replayed", "stored", "difference"}, rows)
	p.line("%d of these orders' %d totals differ. Nothing was written.", len(differ), len(differ)+len(equal))
}
