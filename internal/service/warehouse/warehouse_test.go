package warehouse_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	step "orderflow/internal/order/ordertest"
	"orderflow/internal/service/servicetest"
	"orderflow/internal/service/warehouse"
)

type totals = map[string]int64

func TestAPackageThatItsReturnHasOvertakenIsRestocked(t *testing.T) {
	life := []string{step.Create, step.Pay, step.RefundItem("A", 2, 600, true), step.Reported(step.ShipOneA)}
	result := servicetest.Run(t, warehouse.New(), life...)
	assert.Equal(t, totals{"shipped A": 1, "restocked A": 1, "reserved B": 1}, result.Totals)
	task, err := warehouse.FulfilmentOf(step.ID, result.State)
	require.NoError(t, err)
	assert.Equal(t, warehouse.Line{SKU: "A", Quantity: 2, Shipped: 1, Released: 1, Restocked: 1}, task.Items[0])
}

func TestTasksAndStockFollowTheOrdersLife(t *testing.T) {
	skipped, item := servicetest.Skipped, step.RefundItem
	paid := func(more ...string) []string { return append([]string{step.Create, step.Pay}, more...) }
	allReserved, allShipped := totals{"reserved A": 2, "reserved B": 1}, totals{"shipped A": 2, "shipped B": 1}
	oneShipped := totals{"shipped A": 1, "reserved A": 1, "reserved B": 1}
	for name, c := range map[string]struct {
		life   []string
		status warehouse.Status
		totals totals
	}{
		"created":                  {[]string{step.Create, step.OwnEvent}, "awaiting_payment", totals{}},
		"paid":                     {paid(), "ready", allReserved},
		"overpaid":                 {paid(step.Overpay, step.ReturnRest), "ready", allReserved},
		"amended":                  {[]string{step.Create, step.ChangeItems, step.Reprice, step.Pay}, "ready", totals{"reserved C": 5}},
		"cancelled":                {[]string{step.Create, step.Cancel}, "cancelled", totals{}},
		"closed":                   {[]string{step.Create, step.Timer, step.Overpay}, "cancelled", totals{}},
		"closed, but paid in time": {[]string{step.Create, step.Timer, step.PayInTime}, "ready", allReserved},
		"partly shipped":           {paid(step.ShipOneA), "partly_shipped", oneShipped},
		"shipped":                  {paid(step.ShipOneA, step.ShipRest), "shipped", allShipped},
		"received":                 {paid(step.ShipRest, step.Receive), "done", allShipped},

		"received in part":           {paid(step.Refund(500), step.ShipOneA, step.Receive), "partly_shipped", oneShipped},
		"the rest shipped later":     {paid(step.ShipOneA, step.Receive, step.ShipRest), "done", allShipped},
		"the rest refunded as items": {paid(step.ShipOneA, step.Receive, item("A", 1, 0, false), item("B", 1, 5, true)), "done", totals{"shipped A": 1}},
		"the rest refunded as money": {paid(step.ShipOneA, step.Receive, step.RefundRest), "done", totals{"shipped A": 1}},

		"refunded":              {paid(step.RefundRest), "cancelled", totals{}},
		"refunded on its way":   {paid(step.ShipOneA, step.RefundRest), "cancelled", totals{"shipped A": 1}},
		"an item refunded":      {paid(item("A", 1, 300, false)), "ready", totals{"reserved A": 1, "reserved B": 1}},
		"every item refunded":   {paid(item("A", 2, 1, false), item("B", 1, 1, false)), "cancelled", totals{}},
		"returned damaged":      {paid(step.ShipRest, item("A", 1, 300, false)), "shipped", allShipped},
		"released and returned": {paid(step.ShipOneA, item("A", 2, 600, true)), "partly_shipped", totals{"shipped A": 1, "restocked A": 1, "reserved B": 1}},
		"returned after the money": {
			paid(step.ShipRest, step.Receive, step.RefundRest, item("B", 1, 0, true)), "done", totals{"shipped A": 2, "shipped B": 1, "restocked B": 1},
		},
		"free, and refunded":         {[]string{step.CreateFree, step.Pay, step.RefundRest}, "cancelled", totals{}},
		"free, and an item refunded": {[]string{step.CreateFree, step.Pay, item("B", 1, 0, false)}, "ready", totals{"reserved A": 2}},

		"to pay on delivery":     {[]string{step.CreateOnDelivery}, "ready", allReserved},
		"that, amended":          {[]string{step.CreateOnDelivery, step.ChangeItems}, "ready", totals{"reserved C": 5}},
		"that, paid":             {[]string{step.CreateOnDelivery, step.ShipRest, step.Receive, step.Pay}, "done", allShipped},
		"that, refused":          {[]string{step.CreateOnDelivery, step.ShipOneA, step.Cancel}, "cancelled", totals{"shipped A": 1}},
		"that, refused and back": {[]string{step.CreateOnDelivery, step.ShipOneA, step.CancelRestock}, "cancelled", totals{"shipped A": 1, "restocked A": 1}},

		"creation skipped": {[]string{skipped(step.Create), step.Pay, step.ShipOneA, step.ShipRest}, "shipped", allShipped},
		"that, returned":   {[]string{skipped(step.Create), step.Pay, step.ShipOneA, item("A", 2, 1, true)}, "shipped", totals{"shipped A": 1, "restocked A": 1}},
		"payment skipped":  {[]string{step.Create, skipped(step.Pay), step.ShipOneA}, "partly_shipped", totals{"shipped A": 1}},
		"package skipped":  {paid(skipped(step.ShipRest), step.Receive, item("B", 1, 1, true)), "ready", allReserved},
	} {
		result := servicetest.Run(t, warehouse.New(), c.life...)
		task, err := warehouse.FulfilmentOf(step.ID, result.State)
		require.NoError(t, err)
		assert.Equal(t, c.status, task.Status, name)
		assert.Equal(t, c.totals, result.Totals, name)
	}
}
