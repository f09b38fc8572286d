//go:build integration

package test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/event"
	"orderflow/internal/service/points"
	"orderflow/internal/service/warehouse"
	"orderflow/test/rig"
)

// life is the test's own model of one order.
type life struct {
	*rig.Order

	status     string
	unshipped  map[string]int64
	unrefunded int64
}

// anyStep draws a step, legal or not.
func (l *life) anyStep(random *rand.Rand) rig.Step {
	actions := []string{"pay", "pay", "pay", "pay", "ship", "ship", "ship", "ship", "refund", "refund", "receive", "cancel", "close"}
	step := rig.Step{Action: actions[random.IntN(len(actions))], OrderID: l.ID()}
	ref, create := fmt.Sprint(len(l.Steps)), l.Steps[0]
	switch step.Action {
	case "ship":
		step.PackageID, step.Items = ref, []rig.Item{{SKU: create.Items[random.IntN(len(create.Items))].SKU, Quantity: 1 + random.Int64N(3)}}
	case "refund":
		step.RefundID, step.Amount = ref, []int64{max(1, l.unrefunded), 1 + random.Int64N(*create.PayAmount), 1}[random.IntN(3)]
	}
	return step
}

// take returns the status code that a step deserves, and applies it if it is new and legal.
func (l *life) take(step rig.Step) int {
	in := func(statuses ...string) bool { return slices.Contains(statuses, l.status) }
	switch action := step.Action; {
	case step.PackageID+step.RefundID == "" && slices.ContainsFunc(l.Steps, func(s rig.Step) bool { return s.Action == action }):
		return http.StatusOK
	case (action == "pay" || action == "cancel" || action == "close") && in("created"):
		l.status = map[string]string{"pay": "paid", "cancel": "cancelled", "close": "closed"}[action]
	case action == "ship" && in("paid", "shipped") && step.Items[0].Quantity <= l.unshipped[step.Items[0].SKU]:
		l.status = "shipped"
		l.unshipped[step.Items[0].SKU] -= step.Items[0].Quantity
	case action == "receive" && in("shipped"):
		l.status = "received"
	case action == "refund" && in("paid", "shipped", "received") && step.Amount <= l.unrefunded:
		if l.unrefunded -= step.Amount; l.unrefunded == 0 {
			l.status = "refunded"
		}
	default:
		return http.StatusConflict
	}
	l.Then(step)
	return http.StatusAccepted
}

func (l *life) task() warehouse.Status {
	did := func(action string) bool {
		return slices.ContainsFunc(l.Steps, func(s rig.Step) bool { return s.Action == action })
	}
	allShipped := slices.Max(slices.Collect(maps.Values(l.unshipped))) == 0
	switch {
	case did("receive"):
		return "done"
	case allShipped:
		return "shipped"
	default:
		return map[string]warehouse.Status{
			"created": "awaiting_payment", "paid": "ready", "shipped": "partly_shipped", "cancelled": "cancelled", "closed": "cancelled", "refunded": "cancelled",
		}[l.status]
	}
}

func TestRandomLivesLegalAndIllegalMatchTheModel(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), nil)
	shop, random := d.Shop(), rand.New(rand.NewPCG(7, 7))
	var lives []*life
	shop.Send(shop.Plan(300, func(o *rig.Order, _ *rand.Rand) {
		o.Steps[0].Currency = []string{"", "USD", "JPY"}[random.IntN(3)]
		l := &life{Order: o, status: "created", unshipped: map[string]int64{}, unrefunded: *o.Steps[0].PayAmount}
		for _, item := range o.Steps[0].Items {
			l.unshipped[item.SKU] = item.Quantity
		}
		lives = append(lives, l)
	}))
	codes := map[int]int{}
	for range 3000 {
		l := lives[random.IntN(len(lives))]
		step := l.anyStep(random)
		receipt, code, _ := post(d, "/api/orders/"+l.ID()+"/"+step.Action, string(step.JSON()))
		require.Equal(t, l.take(step), code, "%+v after %+v", step, l.Steps)
		if codes[code]++; code == http.StatusAccepted {
			l.EventIDs = append(l.EventIDs, string(receipt.EventID))
			require.EqualValues(t, l.status, receipt.Status)
		}
	}
	assert.Len(t, codes, 3, "new, repeated and illegal steps all occur")
	shop.Check()
	for _, l := range lives {
		assert.Equal(t, l.task(), mustGet[warehouse.Fulfilment](d, "/api/orders/"+l.ID()+"/fulfilment").Status, "%+v", l.Steps)
	}
}

func TestAnOrderIsEitherPaidOrClosedAtItsDeadline(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), rig.Settings{"points.minor_units.jpy": "1"})
	d.StartProducer()
	d.AwaitReady()
	create := func(id string, payBy time.Time) {
		mustPost(d, "/api/orders", fmt.Sprintf(`{"orderId":%q,"userId":"U","payAmount":7,"currency":"JPY","payBy":%q}`, id, event.TimeOf(payBy)))
	}
	create("later", time.Now().Add(time.Hour))

	// Each of these is overdue at once, so its payment races the closing.
	var paid, events int
	for closed := 0; closed < 3 || paid < 3; events += 2 {
		id := fmt.Sprint("O", events)
		create(id, time.Now())
		if events%100 == 0 {
			rig.Eventually(t, func() error {
				return rig.Expect(mustGet[api.Order](d, "/api/orders/"+id).Status == "closed", "still open")
			})
		}
		_, code, _ := post(d, "/api/orders/"+id+"/pay", "")
		o := mustGet[api.Order](d, "/api/orders/"+id)
		require.Len(t, o.Events, 2)
		if code == http.StatusAccepted {
			require.EqualValues(t, "paid", o.Status)
			paid++
		} else {
			require.Equal(t, []any{http.StatusConflict, "unpaid at payBy"}, []any{code, o.Events[1].Data.Reason})
			closed++
		}
	}
	d.AwaitHandled("points", events+1)
	assert.Equal(t, points.Account{UserID: "U", Pending: 7, Balance: int64(7 * paid)}, mustGet[points.Account](d, "/api/users/U/points"))
}

func TestShippingLowersStockAndAShortageIsABackOrder(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), nil)
	setStock := func(body string) warehouse.Stock {
		stock, _, err := api.Call[warehouse.Stock](t.Context(), d.Client(), http.MethodPut, "/api/stock/A", []byte(body))
		require.NoError(t, err)
		return stock
	}
	setStock(`{"onHand":3}`)
	mustPost(d, "/api/orders", `{"orderId":"O1","userId":"U","payAmount":1,"items":[{"sku":"A","quantity":5}]}`)
	mustPost(d, "/api/orders/O1/pay", "")
	mustPost(d, "/api/orders/O1/ship", `{"packageId":"P","items":[{"sku":"A","quantity":2}]}`)
	d.AwaitHandled("warehouse", 3)
	assert.Equal(t, warehouse.Stock{SKU: "A", OnHand: 1, Reserved: 3, Shipped: 2, BackOrdered: 2}, mustGet[warehouse.Stock](d, "/api/stock/A"))
	assert.Equal(t, warehouse.Stock{SKU: "A", OnHand: 10, Reserved: 3, Shipped: 2, Available: 7}, setStock(`{"onHand":10}`))
}
