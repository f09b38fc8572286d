package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/service"
)

func TestAnInvoiceLeavesOutWhatWasRefunded(t *testing.T) {
	data := event.Data{OrderID: "O1", UserID: "U1", PayAmount: 19900, Currency: "CNY", Amount: 900}
	var out service.Outcome
	for _, eventType := range []event.Type{event.OrderCreated, event.OrderPaid, event.OrderRefunded, event.OrderShipped, event.OrderReceived} {
		assert.Nil(t, out.Call)
		var err error
		out, err = invoices.Handle(out.State, event.Event{Type: eventType, Data: data})
		require.NoError(t, err)
	}
	assert.Equal(t, map[string]string{"invoiceTotal": "190.00"}, out.Call)
	assert.Equal(t, []service.Change{{Total: service.Total{Name: "invoiced-CNY", Of: "U1"}, By: 19000}}, out.Changes)
}
