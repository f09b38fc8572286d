//go:build integration

package test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/event"
	"orderflow/internal/ops"
	"orderflow/internal/service/warehouse"
	"orderflow/test/rig"
)

// The deadline of the orders that the timer closes, and a time on either side of it.
const beforePayBy, pastPayBy, afterPayBy = "2020-01-01T11:00:00Z", "2020-01-01T12:00:00Z", "2020-01-01T13:00:00Z"

// life is the test's own model of one order.
type life struct{ *rig.Order }

func (l life) facts() *rig.Facts { return rig.FactsOf(l.Steps) }

func (l life) record(step rig.Step, id event.ID) {
	l.Then(step)
	l.EventIDs = append(l.EventIDs, string(id))
}

func (l life) status() string {
	switch f := l.facts(); {
	case f.Did["cancel"]:
		return "cancelled"
	case f.CalledOff():
		return "closed"
	case f.FullyRefunded:
		return "refunded"
	case f.Did["receive"]:
		return "received"
	case f.Did["ship"]:
		return "shipped"
	case f.Did["pay"]:
		return "paid"
	default:
		return "created"
	}
}

func (l life) task() warehouse.Status {
	f := l.facts()
	left := rig.Pieces(f.Unshipped)
	switch {
	case f.CalledOff():
		return "cancelled"
	case f.Did["receive"] && (left == 0 || f.FullyRefunded):
		return "done"
	case f.Did["ship"] && left == 0:
		return "shipped"
	case f.FullyRefunded || left == 0:
		return "cancelled"
	case f.Did["ship"]:
		return "partly_shipped"
	case f.Did["pay"] || f.OnDelivery:
		return "ready"
	default:
		return "awaiting_payment"
	}
}

var drawnActions = []string{
	"amend", "amend", "pay", "pay", "pay", "pay", "ship", "ship", "ship", "ship", "ship", "receive", "receive",
	"refund", "refund items", "refund items", "overpay", "return", "event", "cancel", "close",
}

// anyStep draws a step, legal or not.
func (l life) anyStep(random *rand.Rand) rig.Step {
	f, ref := l.facts(), fmt.Sprint(len(l.Steps))
	skus := append(slices.Sorted(maps.Keys(f.Unshipped)), "SKU-0") // the order may lack the last
	items := []rig.Item{{SKU: skus[random.IntN(2*len(skus)-1)/2], Quantity: 1 + random.Int64N(2)}}
	amount := []int64{max(1, f.Price-f.Refunded), 1 + random.Int64N(f.Price+1), 1}[random.IntN(3)]
	coin := random.IntN(2) == 0
	step := rig.Step{Action: drawnActions[random.IntN(len(drawnActions))], OrderID: l.ID()}
	switch step.Action {
	case "amend":
		if step.AmendID = ref; coin {
			step.Items = items
		} else {
			step.PayAmount = new(random.Int64N(100_000))
		}
	case "pay":
		step.OccurredAt = []string{"", beforePayBy, afterPayBy}[random.IntN(3)]
	case "ship":
		step.PackageID, step.Items = ref, items
	case "refund":
		step.RefundID, step.Amount = ref, new(min(amount, f.Price))
	case "refund items":
		step.Action, step.RefundID, step.Items, step.Restock = "refund", ref, items, coin
		step.Amount = new(amount * random.Int64N(2))
	case "overpay":
		step.PaymentID, step.Amount = fmt.Sprint(len(f.Owed)), &amount
	case "return":
		step.Action, step.RefundID, step.PaymentID = "refund", ref, fmt.Sprint(random.IntN(len(f.Owed)+1))
		step.Amount = new([]int64{amount, max(1, f.Owed[step.PaymentID])}[random.IntN(2)])
	case "event":
		step.Type, step.Ref, step.Metadata = "OrderNoted", ref, jsontext.Value(`{"note":"好"}`)
	case "cancel":
		step.Restock = len(l.Steps[0].Items)%2 == 0 // the same in a repeat
	}
	return step
}

// deserves returns the status code that a step should get.
func (l life) deserves(step rig.Step) int {
	f := l.facts()
	switch once := slices.Contains([]string{"pay", "receive", "cancel", "close"}, step.Action); {
	case once && f.Did[step.Action]:
		return http.StatusOK
	case l.allows(f, step):
		return http.StatusAccepted
	default:
		return http.StatusConflict
	}
}

func (l life) allows(f *rig.Facts, step rig.Step) bool {
	status, alive := l.status(), !f.CalledOff() && !f.FullyRefunded
	switch step.Action {
	case "amend", "close":
		return status == "created"
	case "pay":
		return alive || status == "closed" && l.Steps[0].PayBy != "" && step.OccurredAt == beforePayBy
	case "cancel":
		return alive && !f.Did["pay"]
	case "ship":
		return alive && (f.Did["pay"] || f.OnDelivery) && step.Items[0].Quantity <= f.Unshipped[step.Items[0].SKU]
	case "receive":
		return status == "shipped"
	case "refund":
		if step.PaymentID != "" {
			return *step.Amount <= f.Owed[step.PaymentID]
		}
		if f.Did["cancel"] && step.Items != nil {
			return *step.Amount == 0 && step.Items[0].Quantity <= f.WithBuyer[step.Items[0].SKU]
		}
		if !f.Did["pay"] || *step.Amount > f.Price-f.Refunded {
			return false
		}
		if step.Items == nil {
			return alive
		}
		sku, refundable := step.Items[0].SKU, f.WithBuyer[step.Items[0].SKU]
		if alive {
			refundable += f.Unshipped[sku]
		}
		return step.Items[0].Quantity <= refundable
	default:
		return true
	}
}

// ending returns the next step towards a life's end, and false once it is over.
func (l life) ending() (rig.Step, bool) {
	f, ref := l.facts(), fmt.Sprint(len(l.Steps))
	for _, paymentID := range slices.Sorted(maps.Keys(f.Owed)) {
		if f.Owed[paymentID] > 0 {
			return rig.Step{Action: "refund", RefundID: ref, PaymentID: paymentID, Amount: new(f.Owed[paymentID])}, true
		}
	}
	if f.CalledOff() || f.FullyRefunded || f.Emptied() {
		return rig.Step{}, false
	}
	if !f.Did["pay"] {
		return rig.Step{Action: "pay"}, true
	}
	for _, sku := range slices.Sorted(maps.Keys(f.Unshipped)) {
		if f.Unshipped[sku] > 0 {
			return rig.Step{Action: "ship", PackageID: ref, Items: []rig.Item{{SKU: sku, Quantity: f.Unshipped[sku]}}}, true
		}
	}
	return rig.Step{Action: "receive"}, !f.Did["receive"]
}

// try sends a step, holds the answer against the model, and returns its status code.
func (l life) try(d *rig.Deployment, step rig.Step) int {
	step.OrderID = l.ID()
	results, err := d.Client().Submit(d.T.Context(), "", step.JSON())
	require.NoError(d.T, err)
	result := results[0]
	require.Equal(d.T, l.deserves(step), result.Code, "%s%s after %+v", step.JSON(), result.Detail, l.Steps)
	if result.Code == http.StatusAccepted {
		l.record(step, result.EventID)
		require.EqualValues(d.T, l.status(), result.Status, "%+v", l.Steps)
	}
	return result.Code
}

// startLives creates orders of every kind, and waits until the timer has closed those that are overdue.
func startLives(d *rig.Deployment, shop *rig.Shop, random *rand.Rand) (lives []life) {
	shop.Send(shop.Plan(400, func(o *rig.Order, _ *rand.Rand) {
		create := &o.Steps[0]
		create.Currency = []string{"", "USD", "JPY"}[random.IntN(3)]
		if random.IntN(8) == 0 {
			*create.PayAmount = 0
		}
		if kind := random.IntN(8); kind == 0 {
			create.PayBy = pastPayBy
		} else {
			create.PayOnDelivery = kind < 4
		}
		lives = append(lives, life{o})
	}))
	for _, l := range lives {
		if l.Steps[0].PayBy != "" {
			closed := awaitClosed(d, l.ID())
			l.record(rig.Step{Action: "close"}, closed.Events[1].EventID)
		}
	}
	return lives
}

func TestRandomLivesLegalAndIllegalMatchTheModel(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), rig.Settings{"pay_by.grace": "1ms"})
	shop, random := d.Shop(), rand.New(rand.NewPCG(7, 7))
	lives := startLives(d, shop, random)
	check := func() {
		shop.Check()
		owing := 0
		for _, l := range lives {
			assert.Equal(t, l.task(), mustGet[warehouse.Fulfilment](d, "/api/orders/"+l.ID()+"/fulfilment").Status, "%+v", l.Steps)
			owed := rig.Pieces(l.facts().Owed)
			assert.Equal(t, owed, mustGet[api.Order](d, "/api/orders/"+l.ID()).Owed)
			owing += int(min(1, owed))
		}
		assert.EqualValues(t, owing, rig.Report[ops.Status](d, "status").Overpaid.Orders)
	}

	seen := map[string]bool{}
	for range 5000 {
		l := lives[random.IntN(len(lives))]
		step, before := l.anyStep(random), l.status()
		code := l.try(d, step)
		seen[fmt.Sprint(code)], seen[fmt.Sprint(code, " ", step.Action, " when ", before)] = true, true
	}
	for _, want := range []string{
		"200", "409", "202 amend when created", "202 pay when closed", "202 pay when received", "202 ship when created", "202 ship when received",
		"202 cancel when shipped", "202 refund when refunded", "202 overpay when cancelled", "202 event when paid",
	} {
		assert.True(t, seen[want], "no step got %s", want)
	}
	check()

	for _, l := range lives {
		for step, more := l.ending(); more; step, more = l.ending() {
			require.Equal(t, http.StatusAccepted, l.try(d, step))
		}
	}
	check()
	sums := rig.SumUp(shop.Orders)
	assert.Zero(t, rig.Pieces(sums.Reserved)+rig.Pieces(sums.Pending))
	for currency, money := range sums.Money {
		assert.Equal(t, rig.Money{Cash: money.Earned, Earned: money.Earned}, money, currency)
	}
	d.MustCtl("reconcile")
}
