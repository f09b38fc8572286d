package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/mq"
	"orderflow/internal/ops"
	"orderflow/internal/store"
)

func setupCommand() *cobra.Command {
	var setup ops.Setup
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Create the topic, the groups and the layout, and migrate older data; safe to repeat",
		Args:  cobra.NoArgs,
		RunE: cli.Configured(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
			layout, err := runSetup(cmd.Context(), cfg, setup)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%s is set up: %s has %d queues, for the services %v\n",
					cfg.Env, layout.Topic(), len(layout.Queues), cfg.EnabledServices())
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&setup.AdoptGroups, "adopt-groups", false, "use consumer groups that exist, though this deployment did not create them")
	cmd.Flags().BoolVar(&setup.Relayout, "relayout", false, "move to the topic and queue count of the settings, on all brokers; safe under traffic")
	return cmd
}

func runSetup(ctx context.Context, cfg *config.Config, setup ops.Setup) (store.Layout, error) {
	conn, err := store.Dial(cfg.Redis, cfg.Env)
	if err != nil {
		return store.Layout{}, err
	}
	defer conn.Close()
	setup.Config, setup.Redis, setup.Admin = cfg, conn, mq.NewAdmin(cfg.RocketMQ)
	defer setup.Admin.Close()
	return setup.Run(ctx)
}
