package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/progress"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/intake"
	"orderflow/internal/ops"
)

func mappingCommand() *cobra.Command {
	var span ops.Selection
	check := &cobra.Command{Use: "check", Short: "Show what a shop's messages would give; writes nothing and joins no group", Args: cobra.NoArgs}
	check.Flags().Var((*timeFlag)(&span.From), "from", "only messages since this time, or this long ago")
	check.Flags().Var((*timeFlag)(&span.To), "to", "only messages before this time, or this long ago")
	file := check.Flags().String("file", "", "read this `file` instead of the topics, or - for standard input: JSON Lines with tag, keys and body")
	check.MarkFlagsMutuallyExclusive("file", "from")
	check.MarkFlagsMutuallyExclusive("file", "to")
	addJSONFlag(check)
	check.RunE = cli.Configured(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		if *file != "" {
			cfg.PlainForm.Charset = "utf-8" // a file has the bodies as text
		}
		run := ops.MappingCheck{Config: cfg}
		err := run.Open(cmd.Context())
		if err != nil {
			return err
		}
		defer run.Close()
		bar := startBar("messages", 0, progress.UnitsDefault)
		if *file == "" {
			err = run.AddTopics(cmd.Context(), span, bar)
		} else {
			err = checkFile(cmd.Context(), &run, *file, bar)
		}
		bar.stop()
		if err != nil {
			return err
		}
		return report(cmd, run.Report(), printMapping)
	})
	cmd := &cobra.Command{Use: "mapping", Short: "Work with the mapping of a shop's own messages"}
	cmd.AddCommand(check)
	return cmd
}

func checkFile(ctx context.Context, run *ops.MappingCheck, name string, bar *bar) error {
	var input io.Reader = os.Stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		input = file
	}
	empty := true
	for page, err := range intake.ReadFile(input) {
		if err == nil {
			err = run.Add(ctx, page)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		bar.Add(len(page))
		empty = empty && len(page) == 0
	}
	if empty {
		return errors.New(name + " holds no messages")
	}
	return nil
}

func printMapping(p printer, r ops.MappingReport) {
	var rows []table.Row
	for _, t := range r.Tags {
		tag := cmp.Or(t.Tag, "(no tag)")
		rows = append(rows, table.Row{tag, t.Messages, t.Accepted, t.Duplicates, t.Ignored, t.Waiting, t.Rejected})
		p.line("%s", tag)
		if t.Example != nil {
			p.line("  example:  %s", t.Example)
		}
		if len(t.Unread) > 0 {
			p.line("  unread:   %s", strings.Join(t.Unread, ", "))
		}
		for _, c := range t.Causes {
			p.line("  %-9s %d, such as %s: %s", string(c.Fate)+":", c.Count, cmp.Or(c.OrderID, "one that names no order"), c.Text)
		}
		p.line("")
	}
	p.table(table.Row{"tag", "messages", "accepted", "duplicate", "ignored", "waiting", "rejected"}, rows)
	if len(rows) == 0 {
		p.line("There are no foreign messages in that time.")
	}
	if r.WithoutOrders != "" {
		p.line("The stored orders were not taken into account: %s.", r.WithoutOrders)
	}
	p.line("Nothing was written.")
}
