package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/dev"
)

func devCommand() *cobra.Command {
	var options dev.Options
	cmd := &cobra.Command{
		Use:   "dev",
		Short: "Run Redis, RocketMQ, the producer and the services on this machine",
		Args:  cobra.NoArgs,
		RunE: cli.Daemon(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
			options.Config, options.Out = cfg, cmd.OutOrStdout()
			cmd.InheritedFlags().VisitAll(func(flag *pflag.Flag) {
				if flag.Changed {
					options.Args = append(options.Args, "--"+flag.Name+"="+flag.Value.String())
				}
			})
			return dev.Run(cmd.Context(), options)
		}),
	}
	cmd.Flags().StringVar(&options.Dir, "dir", ".orderflow", "the folder for data and logs")
	cmd.Flags().BoolVar(&options.InfraOnly, "infra-only", false, "start only Redis and RocketMQ, and run setup")
	return cmd
}
