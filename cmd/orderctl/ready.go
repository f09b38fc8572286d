package main

import (
	"github.com/spf13/cobra"

	"orderflow/internal/telemetry"
)

func readyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ready URL",
		Short: "Exit 0 if the process at URL is ready, or say what it waits for",
		Args:  cobra.ExactArgs(1),
		RunE:  func(cmd *cobra.Command, args []string) error { return telemetry.Probe(cmd.Context(), args[0]) },
	}
}
