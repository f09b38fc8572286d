package order

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	"orderflow/internal/event"
)

// request is a command as shops write it.
type request struct {
	Action    Action     `json:"action"`
	OrderID   event.Text `json:"orderId"`
	UserID    event.Text `json:"userId"`
	PayAmount *int64     `json:"payAmount"`
	Currency  string     `json:"currency"`
	Items     []struct {
		SKU      event.Text `json:"sku"`
		Quantity int64      `json:"quantity"`
	} `json:"items"`
	Phone     event.Text `json:"phone"`
	PayBy     event.Time `json:"payBy"`
	PaymentID event.Text `json:"paymentId"`
	PackageID event.Text `json:"packageId"`
	RefundID  event.Text `json:"refundId"`
	Amount    *int64     `json:"amount"`
	Reason    string     `json:"reason"`
}

var strict = json.RejectUnknownMembers(true)

// Parse reads and checks a command in JSON. The action and order id are those
// that the URL names, or empty.
func Parse(text []byte, action Action, orderID string) (Command, error) {
	if len(text) > MaxCommandSize {
		return Command{}, ErrTooLarge
	}
	var r request
	if err := json.Unmarshal(text, &r, strict); err != nil {
		return Command{}, event.Explain(err)
	}
	if action != "" && r.Action != "" && r.Action != action {
		return Command{}, &event.FieldError{Field: "action", Problem: "differs from the URL"}
	}
	if orderID != "" && r.OrderID != "" && string(r.OrderID) != orderID {
		return Command{}, &event.FieldError{Field: "orderId", Problem: "differs from the URL"}
	}
	c := r.command()
	c.Action, c.Data.OrderID = cmp.Or(action, c.Action), cmp.Or(orderID, c.Data.OrderID)
	if err := c.Check(); err != nil {
		return Command{}, err
	}
	if len(c.Data.Items) > 1 {
		c.Data.Items = event.MergeItems(c.Data.Items)
		return c, c.Check() // the sums may be past the limit
	}
	return c, nil
}

func (r *request) command() Command {
	c := Command{Action: r.Action, Data: event.Data{
		OrderID:   string(r.OrderID),
		UserID:    string(r.UserID),
		Currency:  strings.ToUpper(r.Currency),
		Phone:     string(r.Phone),
		PayBy:     r.PayBy,
		PaymentID: string(r.PaymentID),
		PackageID: string(r.PackageID),
		RefundID:  string(r.RefundID),
		Reason:    r.Reason,
	}}
	if r.PayAmount != nil {
		c.Data.PayAmount, c.HasPayAmount = *r.PayAmount, true
	}
	if r.Amount != nil {
		c.Data.Amount, c.HasAmount = *r.Amount, true
	}
	if r.Items != nil {
		c.Data.Items = make([]event.Item, len(r.Items))
		for i, item := range r.Items {
			c.Data.Items[i] = event.Item{SKU: string(item.SKU), Quantity: item.Quantity}
		}
	}
	return c
}
