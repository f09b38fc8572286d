package ordertest

import "fmt"

// Commands for an order of user U: 2 of A and 1 of B, for 1000.
const (
	terms = `"action":"create","userId":"U","phone":"13800000000","items":[{"sku":"A","quantity":2},{"sku":"B","quantity":1}]`

	Create           = `{` + terms + `,"payAmount":1000,"payBy":"2027-01-02T06:00:00Z"}`
	CreateFree       = `{` + terms + `,"payAmount":0}`
	CreateOnDelivery = `{` + terms + `,"payAmount":1000,"payOnDelivery":true}`

	Reprice       = `{"action":"amend","amendId":"price","payAmount":700}`
	ChangeItems   = `{"action":"amend","amendId":"items","items":[{"sku":"C","quantity":5}]}`
	Pay           = `{"action":"pay","paymentId":"first"}`
	PayInTime     = `{"action":"pay","occurredAt":"2027-01-02T06:00:00Z"}`
	ShipOneA      = `{"action":"ship","packageId":"one","items":[{"sku":"A","quantity":1}]}`
	ShipRest      = `{"action":"ship","packageId":"rest"}`
	Receive       = `{"action":"receive"}`
	Cancel        = `{"action":"cancel"}`
	CancelRestock = `{"action":"cancel","restock":true}`
	Close         = `{"action":"close"}`
	RefundRest    = `{"action":"refund","refundId":"rest"}`
	Overpay       = `{"action":"overpay","paymentId":"second","amount":400}`
	ReturnSome    = `{"action":"refund","refundId":"back-some","paymentId":"second","amount":100}`
	ReturnRest    = `{"action":"refund","refundId":"back-rest","paymentId":"second"}`
	OwnEvent      = `{"action":"event","type":"OrderAddressChanged","ref":"1","metadata":{"city":"杭州"}}`
)

// Refund returns the command that refunds an amount, under an id of its own.
func Refund(amount int) string {
	return fmt.Sprintf(`{"action":"refund","refundId":"money-%d","amount":%[1]d}`, amount)
}

// RefundItem returns the command that refunds some pieces of a product, under an id of its own.
func RefundItem(sku string, quantity, amount int, restock bool) string {
	return fmt.Sprintf(`{"action":"refund","refundId":"%s-%d-%d","items":[{"sku":%[1]q,"quantity":%[2]d}],"amount":%[3]d,"restock":%[4]t}`,
		sku, quantity, amount, restock)
}
