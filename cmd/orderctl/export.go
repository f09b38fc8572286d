package main

import (
	"github.com/jedib0t/go-pretty/v6/progress"
	"github.com/spf13/cobra"

	"orderflow/internal/ops"
)

func exportCommand() *cobra.Command {
	var s ops.Selection
	cmd := &cobra.Command{Use: "export", Short: "Write the history as JSON Lines of CloudEvents, before retention drops it", Args: cobra.NoArgs}
	addSelectionFlags(cmd, &s)
	return connected(cmd, func(cmd *cobra.Command, _ []string, d *ops.Deployment) error {
		bar := startBar("events", 0, progress.UnitsDefault)
		defer bar.stop()
		return d.Export(cmd.Context(), s, cmd.OutOrStdout(), bar.Add)
	})
}
