package points_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	step "orderflow/internal/order/ordertest"
	"orderflow/internal/service/points"
	"orderflow/internal/service/servicetest"
)

func at(price int64) points.Rule { return func(string) int64 { return price } }

func TestPointsFollowTheOrdersLife(t *testing.T) {
	skipped := servicetest.Skipped
	for name, c := range map[string]struct {
		life             []string
		pending, balance int64
	}{
		"created":                  {[]string{step.Create}, 10, 0},
		"paid":                     {[]string{step.Create, step.Pay}, 0, 10},
		"cancelled":                {[]string{step.Create, step.Cancel}, 0, 0},
		"closed":                   {[]string{step.Create, step.Timer}, 0, 0},
		"closed, but paid in time": {[]string{step.Create, step.Reprice, step.Timer, step.PayInTime}, 0, 7},
		"amended":                  {[]string{step.Create, step.Reprice}, 7, 0},
		"amended in items alone":   {[]string{step.Create, step.Reprice, step.ChangeItems, step.Pay}, 0, 7},
		"refunded in parts":        {[]string{step.Create, step.Pay, step.Refund(50), step.Refund(60)}, 0, 9},
		"refunded in full":         {[]string{step.Create, step.Pay, step.Refund(1), step.RefundRest}, 0, 0},
		"items refunded for 0":     {[]string{step.Create, step.Pay, step.RefundItem("A", 1, 0, false)}, 0, 10},
		"free, and refunded":       {[]string{step.CreateFree, step.Pay, step.RefundRest}, 0, 0},
		"delivered, not yet paid":  {[]string{step.CreateOnDelivery, step.ShipRest, step.Receive}, 10, 0},
		"paid on delivery":         {[]string{step.CreateOnDelivery, step.ShipRest, step.Receive, step.Pay}, 0, 10},
		"refused at the door":      {[]string{step.CreateOnDelivery, step.ShipRest, step.Cancel}, 0, 0},
		"overpaid":                 {[]string{step.Create, step.Pay, step.Overpay}, 0, 10},
		"overpayment returned":     {[]string{step.Create, step.Pay, step.Overpay, step.ReturnRest}, 0, 10},
		"the shop's own event":     {[]string{step.Create, step.OwnEvent}, 10, 0},
		"creation skipped":         {[]string{skipped(step.Create), step.Pay, step.Refund(300)}, 0, 7},
		"amendment skipped":        {[]string{step.Create, skipped(step.Reprice), step.Pay}, 0, 7},
		"payment skipped":          {[]string{step.Create, skipped(step.Pay), step.RefundRest}, 0, 0},
	} {
		totals := servicetest.Run(t, points.New(at(100)), c.life...).Totals
		assert.Equal(t, []int64{c.pending, c.balance}, []int64{totals["pending U"], totals["balance U"]}, name)
	}
}

func TestAnAmendmentIsPricedByTheRuleAtCreation(t *testing.T) {
	created := servicetest.Run(t, points.New(at(100)), step.Create).State
	amended := step.After(t, step.Create, step.Reprice).Event(1)
	out, err := points.New(at(1)).Handle(created, amended)
	require.NoError(t, err)
	require.Len(t, out.Changes, 1)
	assert.EqualValues(t, 7-10, out.Changes[0].By)
}
