// Command invoices is an example of a service of your own. It issues an invoice
// when an order is received, and sums what each user has been invoiced.
package main

import (
	"github.com/spf13/cobra"

	"orderflow/internal/app"
	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/service"
)

// invoice is all that the service remembers of one order.
type invoice struct {
	UserID, Currency string
	Amount           int64
	Issued           bool
}

func handle(inv *invoice, e event.Event, do *service.Effects) error {
	switch e.Type {
	case event.OrderCreated, event.OrderAmended, event.OrderPaid:
		inv.UserID, inv.Currency, inv.Amount = e.Data.UserID, e.Data.Currency, e.Data.PayAmount
	case event.OrderCancelled: // with payment on delivery, this or the payment can follow the receipt
		inv.Issued = false
	case event.OrderRefunded:
		inv.Amount = max(0, inv.Amount-e.Data.Amount)
	case event.OrderReceived:
		inv.Issued = true
		do.CallWebhook(map[string]string{"invoiceTotal": event.FormatAmount(inv.Amount, inv.Currency)})
	default:
	}
	return nil
}

func totals(inv *invoice, add service.Adder) {
	if inv.Issued {
		add(service.Total{Name: "invoiced-" + inv.Currency, Of: inv.UserID}, inv.Amount)
	}
}

var invoices = service.New(service.Rules[invoice]{Handle: handle, Totals: totals, OwnCalls: true})

func main() {
	cli.Main(&cobra.Command{Use: "invoices", RunE: cli.Daemon(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		return app.RunConsumer(cmd.Context(), cfg, "invoices", invoices)
	})})
}
