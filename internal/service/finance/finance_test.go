package finance_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	step "orderflow/internal/order/ordertest"
	"orderflow/internal/service/finance"
	"orderflow/internal/service/servicetest"
)

// balances holds each account's debits less its credits, unless they are equal.
type balances map[string]int64

func balancesOf(totals map[string]int64) balances {
	all := balances{}
	for total := range totals {
		_, account, _ := strings.Cut(total, " CNY ")
		if balance := totals["debit CNY "+account] - totals["credit CNY "+account]; balance != 0 {
			all[account] = balance
		}
	}
	return all
}

func TestTheLedgerFollowsTheOrdersLife(t *testing.T) {
	skipped := servicetest.Skipped
	paid := func(more ...string) []string { return append([]string{step.Create, step.Pay}, more...) }
	delivered := func(more ...string) []string {
		return append([]string{step.CreateOnDelivery, step.ShipRest, step.Receive}, more...)
	}
	deferred, earned := balances{"cash": 1000, "deferred_revenue": -1000}, balances{"cash": 1000, "revenue": -1000}
	for name, c := range map[string]struct {
		life []string
		want balances
	}{
		"created":                  {[]string{step.Create, step.OwnEvent}, balances{}},
		"paid":                     {paid(), deferred},
		"amended":                  {[]string{step.Create, step.Reprice, step.Pay}, balances{"cash": 700, "deferred_revenue": -700}},
		"closed, but paid in time": {[]string{step.Create, step.Timer, step.PayInTime}, deferred},
		"received":                 {paid(step.ShipOneA, step.Receive, step.ShipRest), earned},
		"refunded before receipt":  {paid(step.Refund(300), step.ShipRest, step.Receive), balances{"cash": 700, "revenue": -700}},
		"refunded after receipt":   {paid(step.ShipRest, step.Receive, step.Refund(300)), balances{"cash": 700, "revenue": -1000, "refunds": 300}},
		"refunded in full":         {paid(step.RefundRest), balances{}},
		"items refunded for 0":     {paid(step.RefundItem("A", 1, 0, false)), deferred},
		"all items refunded, less a fee": {
			paid(step.RefundItem("A", 2, 600, false), step.RefundItem("B", 1, 300, false)), balances{"cash": 100, "revenue": -100},
		},
		"free": {[]string{step.CreateFree, step.Pay, step.ShipRest, step.Receive, step.RefundRest}, balances{}},

		"delivered, not yet paid": {delivered(), balances{"receivable": 1000, "revenue": -1000}},
		"paid on delivery":        {delivered(step.Pay), earned},
		"paid before the receipt": {[]string{step.CreateOnDelivery, step.ShipRest, step.Pay, step.Receive}, earned},
		"that, refunded":          {delivered(step.Pay, step.Refund(300)), balances{"cash": 700, "revenue": -1000, "refunds": 300}},
		"refused at the door":     {[]string{step.CreateOnDelivery, step.ShipRest, step.Cancel}, balances{}},
		"cancelled after receipt": {delivered(step.Cancel), balances{"revenue": -1000, "refunds": 1000}},

		"paid twice":         {paid(step.Overpay), balances{"cash": 1400, "deferred_revenue": -1000, "owed_to_buyers": -400}},
		"paid after closing": {[]string{step.Create, step.Close, step.Overpay, step.ReturnSome}, balances{"cash": 300, "owed_to_buyers": -300}},
		"returned in full":   {paid(step.Overpay, step.ReturnSome, step.ReturnRest), deferred},

		"creation skipped":    {[]string{skipped(step.CreateOnDelivery), step.ShipRest, step.Receive}, balances{"receivable": 1000, "revenue": -1000}},
		"payment skipped":     {[]string{step.Create, skipped(step.Pay), step.ShipRest, step.Receive, step.RefundRest}, balances{}},
		"overpayment skipped": {paid(skipped(step.Overpay), step.ReturnRest), deferred},
	} {
		assert.Equal(t, c.want, balancesOf(servicetest.Run(t, finance.New(), c.life...).Totals), name)
	}
}
