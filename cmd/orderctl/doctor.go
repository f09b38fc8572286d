package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/ops"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "doctor", Short: "Check the servers and the settings; exit 1 on a problem", Args: cobra.NoArgs}
	addJSONFlag(cmd)
	cmd.RunE = cli.Configured(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		findings := ops.Doctor(cmd.Context(), cfg)
		err := report(cmd, findings, func(p printer, findings []ops.Finding) {
			for _, f := range findings {
				if f.OK {
					p.line("ok    %s", f.Check)
				} else {
					p.line("FAIL  %s: %s", f.Check, f.Problem)
					p.line("      fix: %s", f.Fix)
				}
			}
		})
		if slices.ContainsFunc(findings, func(f ops.Finding) bool { return !f.OK }) {
			return errors.New("some checks failed")
		}
		return err
	})
	return cmd
}
