package points

import (
	"github.com/fxamacker/cbor/v2"

	"orderflow/internal/order"
	"orderflow/internal/service"
)

// FromFormat1 gives the stored state of an order that can still be amended the price
// of a point, which format 1 did not record. That is today's price if it gives the
// points that the order has, and otherwise the one that those points imply.
func (rule Rule) FromFormat1(stored []byte, o *order.Order) ([]byte, error) {
	a, err := service.State[award](stored)
	if err != nil || a.UserID == "" || o.State.Status != order.Created {
		return stored, err
	}
	if today := rule(o.State.Currency); today > 0 && o.State.PayAmount/today == a.Earned {
		a.UnitsPerPoint = today
	} else if a.Earned > 0 {
		a.UnitsPerPoint = o.State.PayAmount / a.Earned
	}
	return cbor.Marshal(&a)
}
