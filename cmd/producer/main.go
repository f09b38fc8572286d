// Command producer takes a shop's orders over HTTP and publishes their events.
package main

import (
	"github.com/spf13/cobra"

	"orderflow/internal/app"
	"orderflow/internal/cli"
	"orderflow/internal/config"
)

func main() {
	cli.Main(&cobra.Command{
		Use:   "producer",
		Short: "Take orders over HTTP and publish their events",
		Args:  cobra.NoArgs,
		RunE: cli.Daemon(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
			return app.RunProducer(cmd.Context(), cfg)
		}),
	})
}
