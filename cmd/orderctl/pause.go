package main

import (
	"github.com/spf13/cobra"

	"orderflow/internal/config"
	"orderflow/internal/ops"
	"orderflow/internal/store"
)

func pauseCommand(pause bool) *cobra.Command {
	cmd, state := &cobra.Command{Use: "resume SERVICE", Short: "Let a paused service go on"}, "resumed"
	if pause {
		cmd, state = &cobra.Command{Use: "pause SERVICE", Short: "Stop a service from taking events; they wait on the broker"}, "paused"
	}
	cmd.Args, cmd.ValidArgs = cobra.ExactArgs(1), config.BuiltInServices
	var by store.Operator
	addOperatorFlags(cmd, &by)
	return connected(cmd, func(cmd *cobra.Command, args []string, d *ops.Deployment) error {
		if err := d.SetPaused(cmd.Context(), args[0], pause, by); err != nil {
			return err
		}
		return report(cmd, map[string]string{"service": args[0], "state": state}, func(p printer, _ map[string]string) {
			p.line("%s is %s. Its replicas follow within a second.", args[0], state)
		})
	})
}
