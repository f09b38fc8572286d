package store

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// A damaged record is an error, and any other survives being written again.
func FuzzRecord(f *testing.F) {
	var seed order.Order
	seed.Record(event.Event{ID: "e", Type: event.OrderCreated, Time: 1, Seq: 1, Data: event.Data{
		OrderID: "O", UserID: "U", PayAmount: 1, Items: []event.Item{{SKU: "A", Quantity: 1}},
	}})
	f.Add(string(encodeRecord(&seed, new(bytes.Buffer))))
	f.Fuzz(func(t *testing.T, stored string) {
		var first, second order.Order
		if decodeRecord("O", stored, &first) != nil {
			return
		}
		written := encodeRecord(&first, new(bytes.Buffer))
		require.NoError(t, decodeRecord("O", string(written), &second))
		assert.Equal(t, written[stampSize:], encodeRecord(&second, new(bytes.Buffer))[stampSize:])
	})
}
