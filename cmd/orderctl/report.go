package main

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"orderflow/internal/app"
	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/display"
	"orderflow/internal/ops"
)

// connected makes cmd run with the deployment open, and gives it --json.
func connected(cmd *cobra.Command, run func(cmd *cobra.Command, args []string, d *ops.Deployment) error) *cobra.Command {
	addJSONFlag(cmd)
	cmd.RunE = cli.Configured(func(cmd *cobra.Command, args []string, cfg *config.Config) error {
		d, err := ops.Open(cmd.Context(), cfg)
		if err != nil {
			return err
		}
		defer d.Close()
		d.Rules = app.Rules(cfg)
		return run(cmd, args, d)
	})
	return cmd
}

func addJSONFlag(cmd *cobra.Command) { cmd.Flags().Bool("json", false, "print JSON") }

// report prints a value as JSON if that was asked for, and through render if not.
func report[T any](cmd *cobra.Command, value T, render func(printer, T)) error {
	if asJSON, _ := cmd.Flags().GetBool("json"); !asJSON {
		render(printer{cmd.OutOrStdout()}, value)
		return nil
	}
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.WithIndent("  "))
	if err == nil {
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", text)
	}
	return err
}

// printer writes for a terminal, where users' text has to stay text.
type printer struct{ out io.Writer }

func (p printer) line(format string, args ...any) {
	fmt.Fprintln(p.out, display.Text(fmt.Sprintf(format, args...)))
}

// table prints rows under a header, or nothing if there are none.
func (p printer) table(header table.Row, rows []table.Row) {
	if len(rows) == 0 {
		return
	}
	w := table.NewWriter()
	w.SetOutputMirror(p.out)
	w.Style().Options = table.OptionsNoBordersAndSeparators
	w.Style().Box.PaddingLeft, w.Style().Box.PaddingRight = "", "  "
	w.SuppressTrailingSpaces()
	w.AppendHeader(header)
	for _, row := range rows {
		for i, cell := range row {
			if text, ok := cell.(string); ok {
				row[i] = display.Text(text)
			}
		}
		w.AppendRow(row)
	}
	w.Render()
}
