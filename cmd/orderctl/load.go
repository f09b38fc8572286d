package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/jedib0t/go-pretty/v6/progress"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/load"
)

func loadCommand() *cobra.Command {
	var options load.Options
	cmd := &cobra.Command{Use: "load", Short: "Send made-up orders at a set rate, and measure", Args: cobra.NoArgs}
	client := addClientFlag(cmd)
	addJSONFlag(cmd)
	cmd.Flags().IntVar(&options.Rate, "rate", 500, "events a second")
	cmd.Flags().DurationVar(&options.Duration, "duration", 10*time.Second, "for how long")
	sure := cmd.Flags().Bool("yes", false, "allow an env other than dev or test")
	cmd.RunE = cli.Configured(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		if cfg.Env != "dev" && cfg.Env != "test" && !*sure {
			return fmt.Errorf("made-up orders would stay in the ledger of %s and reach its webhooks; if you want that, pass --yes", cfg.Env)
		}
		if options.Rate < 1 || options.Duration <= 0 {
			return errors.New("--rate and --duration must be above 0")
		}
		bar := startBar("events", int64(float64(options.Rate)*options.Duration.Seconds()), progress.UnitsDefault)
		options.Client, options.Progress = client(cfg), bar.Add
		result, err := load.Run(cmd.Context(), options)
		if bar.stop(); err != nil {
			return err
		}
		return report(cmd, result, func(p printer, r load.Result) {
			p.line("%d events of %d orders in %.1f s: %.0f a second", r.Events, r.Orders, r.Seconds, r.PerSecond)
			p.table(table.Row{"ms until", "p50", "p99", "max"}, []table.Row{
				{"accepted", r.Accepted.P50, r.Accepted.P99, r.Accepted.Max}, {"delivered", r.Delivered.P50, r.Delivered.P99, r.Delivered.Max},
			})
			if r.Late > 0 {
				p.line("%d sampled events were not delivered within 10 s, so the true figures are worse. See `orderctl status`.", r.Late)
			}
		})
	})
	return cmd
}
