// Command faulty is another build of the points service. It panics on its first
// three payments, and knows a dataversion 2, whose amount is called "total".
package main

import (
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"orderflow/internal/app"
	"orderflow/internal/cli"
	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/service"
	"orderflow/internal/service/points"
)

type faulty struct {
	service.Service

	payments atomic.Int64
}

func (f *faulty) Handle(state []byte, e event.Event) (service.Outcome, error) {
	if e.Type == event.OrderPaid && f.payments.Add(1) <= 3 {
		return service.New(service.Rules[int]{Handle: func(*int, event.Event, *service.Effects) error { panic("on purpose") }}).Handle(nil, e)
	}
	return f.Service.Handle(state, e)
}

func readVersion2(from *jsontext.Decoder, into *event.Data) error {
	var v2 struct {
		event.Data

		Total int64 `json:"total"`
	}
	err := json.UnmarshalDecode(from, &v2)
	*into = v2.Data
	into.PayAmount = v2.Total
	return err
}

func main() {
	event.Readers[2] = readVersion2
	root := &cobra.Command{Use: "faulty", RunE: cli.Daemon(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
		rules, err := app.Service(cfg, points.Name)
		if err != nil {
			return err
		}
		return app.RunConsumer(cmd.Context(), cfg, points.Name, &faulty{Service: rules})
	})}
	root.Flags().String("service", "", "always points")
	cli.Main(root)
}
