package main

import (
	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/spf13/cobra"

	"orderflow/internal/ops"
	"orderflow/internal/store"
)

func auditCommand() *cobra.Command {
	var limit uint16
	cmd := &cobra.Command{Use: "audit", Short: "List what operators have done, newest first", Args: cobra.NoArgs}
	cmd.Flags().Uint16Var(&limit, "limit", 50, "print at most this many")
	return connected(cmd, func(cmd *cobra.Command, _ []string, d *ops.Deployment) error {
		actions, err := d.DB.Audit(cmd.Context(), int(max(1, limit)))
		if err != nil {
			return err
		}
		return report(cmd, actions, func(p printer, actions []store.Action) {
			var rows []table.Row
			for _, a := range actions {
				rows = append(rows, table.Row{a.Time, a.Name, a.What, a.Service, a.OrderID, a.Subject, a.Reason})
			}
			p.table(table.Row{"time", "by", "action", "service", "order", "subject", "reason"}, rows)
		})
	})
}
