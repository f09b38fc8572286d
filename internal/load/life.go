package load

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const users, products = 10_000, 500

// newLife returns an order's commands as JSON Lines. It has no phone number,
// so that no real person gets an SMS.
func newLife(id string) (steps []string) {
	add := func(action, fields string) {
		steps = append(steps, fmt.Sprintf(`{"action":%q,"orderId":%q%s}`+"\n", action, id, fields))
	}
	items, amount := make([]string, 1+rand.N(4)), 0
	for i := range items {
		product, quantity := rand.N(1+rand.N(products)), 1+rand.N(3) // a few products sell most
		items[i] = fmt.Sprintf(`{"sku":"LOAD-SKU-%d","quantity":%d}`, product, quantity)
		amount += quantity * (990 + 100*product)
	}
	add("create", fmt.Sprintf(`,"userId":"LOAD-U%d","payAmount":%d,"items":[%s]`, rand.N(users), amount, strings.Join(items, ",")))
	switch fate := rand.N(100); {
	case fate < 10:
		add("cancel", "")
	case fate < 15:
		add("close", "")
	default:
		add("pay", "")
		add("ship", `,"packageId":"P1"`)
		add("receive", "")
		if fate < 22 {
			add("refund", fmt.Sprintf(`,"refundId":"R1","amount":%d`, 1+rand.N(amount)))
		}
	}
	return steps
}
