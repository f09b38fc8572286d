package main

import (
	"github.com/spf13/cobra"

	"orderflow/internal/app"
	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/console"
)

func consoleCommand() *cobra.Command {
	return &cobra.Command{
		Use: "console", Short: "Serve the web console", Args: cobra.NoArgs,
		RunE: cli.Daemon(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
			return console.Run(cmd.Context(), cfg, app.Rules(cfg))
		}),
	}
}
