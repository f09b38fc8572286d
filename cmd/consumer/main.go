// Command consumer runs one replica of one service.
package main

import (
	"github.com/spf13/cobra"

	"orderflow/internal/app"
	"orderflow/internal/cli"
	"orderflow/internal/config"
)

func main() {
	var name string
	root := &cobra.Command{
		Use:   "consumer --service NAME",
		Short: "Run one replica of a service",
		Args:  cobra.NoArgs,
		RunE: cli.Daemon(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
			rules, err := app.Service(cfg, name)
			if err != nil {
				return err
			}
			return app.RunConsumer(cmd.Context(), cfg, name, rules)
		}),
	}
	root.Flags().StringVar(&name, "service", "", "the service to run, such as points")
	cobra.CheckErr(root.MarkFlagRequired("service"))
	cli.Main(root)
}
