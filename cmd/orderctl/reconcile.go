package main

import (
	"errors"
	"fmt"

	"github.com/jedib0t/go-pretty/v6/progress"
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"orderflow/internal/cli"
	"orderflow/internal/ops"
)

var errDifferences = errors.New("differences remain")

func reconcileCommand() *cobra.Command {
	var options ops.Reconcile
	cmd := &cobra.Command{
		Use:   "reconcile",
		Short: "Compare history, services and totals; exit 1 on a difference, 2 if it cannot tell",
		Args:  cobra.NoArgs,
	}
	cmd.Flags().BoolVar(&options.Repair, "repair", false, "republish what a service never got, and correct wrong totals")
	addOperatorFlags(cmd, &options.By)
	run := connected(cmd, func(cmd *cobra.Command, _ []string, d *ops.Deployment) error {
		bar := startBar("records", d.DB.RecordCount(cmd.Context(), d.Services()), progress.UnitsDefault)
		options.Progress = bar.Add
		result, err := d.Reconcile(cmd.Context(), options)
		if bar.stop(); err == nil {
			err = report(cmd, result, printReconciliation)
		}
		if err == nil && result.Found > result.Repaired {
			return fmt.Errorf("%w: %d", errDifferences, result.Found-result.Repaired)
		}
		return err
	}).RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if err != nil && !errors.Is(err, errDifferences) {
			return cli.ExitError{Err: err, Code: 2}
		}
		return err
	}
	return cmd
}

func printReconciliation(p printer, r ops.Reconciliation) {
	var rows []table.Row
	for _, d := range r.Differences {
		rows = append(rows, table.Row{d.Service, d.OrderID, d.Text, d.Repaired})
	}
	p.table(table.Row{"service", "order", "difference", "repaired"}, rows)
	p.line("%d orders checked: %d differences, %d repaired. Not counted as differences: %d events under way, %d held, %d skipped.",
		r.Orders, r.Found, r.Repaired, r.UnderWay, r.Held, r.Skipped)
	if len(r.Unchecked) > 0 {
		p.line("The totals of %v were not checked, because their rules are not part of orderctl.", r.Unchecked)
	}
}
