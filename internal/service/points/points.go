// Package points awards loyalty points.
package points

import (
	"context"
	"math/bits"

	"orderflow/internal/event"
	"orderflow/internal/service"
)

// Name is the service's name in settings and groups.
const Name = "points"

// Rule says how many minor units of a currency earn one point; 0 earns none.
type Rule func(currency string) int64

type award struct {
	UserID   string `cbor:"1,keyasint,omitempty"`
	Earned   int64  `cbor:"2,keyasint,omitempty"`
	Pending  int64  `cbor:"3,keyasint,omitempty"`
	Balance  int64  `cbor:"4,keyasint,omitempty"`
	Refunded int64  `cbor:"5,keyasint,omitempty"`
	// UnitsPerPoint is what the rule said at the order's creation, so a change of rule never
	// touches old orders. It is kept only while the order can still be amended.
	UnitsPerPoint int64 `cbor:"6,keyasint,omitempty"`
}

// New returns the service.
func New(rule Rule) service.Service {
	return service.New(service.Rules[award]{Handle: rule.handle, Totals: totals})
}

func (rule Rule) handle(a *award, e event.Event, _ *service.Effects) error {
	switch e.Type {
	case event.OrderCreated, event.OrderAmended:
		rule.earn(a, &e.Data)
		a.Pending = a.Earned
	case event.OrderPaid:
		rule.earn(a, &e.Data)
		a.Pending, a.Balance, a.UnitsPerPoint = 0, a.Earned, 0
	case event.OrderCancelled, event.OrderClosed:
		a.Pending, a.UnitsPerPoint = 0, 0
	case event.OrderRefunded:
		// Working from the sum of the refunds keeps rounding from adding up.
		a.Refunded += e.Data.Amount
		left := a.Earned - share(a.Earned, a.Refunded, e.Data.PayAmount)
		a.Pending, a.Balance = min(a.Pending, left), min(a.Balance, left)
	default:
	}
	return nil
}

// earn works out the points for the order's present amount. The first event that
// the service sees fixes the rule: that is OrderCreated, unless it was skipped.
func (rule Rule) earn(a *award, d *event.Data) {
	if a.UserID == "" {
		a.UserID, a.UnitsPerPoint = d.UserID, rule(d.Currency)
	}
	if a.UnitsPerPoint > 0 {
		a.Earned = d.PayAmount / a.UnitsPerPoint
	}
}

// share returns points × part ÷ whole, rounded down. The product may need 128 bits.
func share(points, part, whole int64) int64 {
	if part >= whole {
		return points
	}
	high, low := bits.Mul64(uint64(points), uint64(part))
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return int64(quotient)
}

func totals(a *award, add service.Adder) {
	add(pending(a.UserID), a.Pending)
	add(balance(a.UserID), a.Balance)
}

func pending(userID string) service.Total { return service.Total{Name: "pending", Of: userID} }
func balance(userID string) service.Total { return service.Total{Name: "balance", Of: userID} }

// Account is a user's points.
type Account struct {
	UserID  string `json:"userId"`
	Pending int64  `json:"pending"`
	Balance int64  `json:"balance"`
}

// ReadAccount reads a user's points.
func ReadAccount(ctx context.Context, from service.Reader, userID string) (Account, error) {
	sums, err := from.Totals(ctx, pending(userID), balance(userID))
	if err != nil {
		return Account{}, err
	}
	return Account{UserID: userID, Pending: sums[0], Balance: sums[1]}, nil
}
