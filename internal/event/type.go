package event

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Type names an event. It is also the message's tag.
type Type string

// The events of an order's life.
const (
	OrderCreated             Type = "OrderCreated"
	OrderPaid                Type = "OrderPaid"
	OrderShipped             Type = "OrderShipped"
	OrderReceived            Type = "OrderReceived"
	OrderCancelled           Type = "OrderCancelled"
	OrderClosed              Type = "OrderClosed"
	OrderRefunded            Type = "OrderRefunded"
	OrderAmended             Type = "OrderAmended"
	OrderOverpaid            Type = "OrderOverpaid"
	OrderOverpaymentReturned Type = "OrderOverpaymentReturned"
)

// Types lists every event that this build knows. Their places are stored, so
// a new one goes at the end.
var Types = []Type{
	OrderCreated, OrderPaid, OrderShipped, OrderReceived, OrderCancelled, OrderClosed, OrderRefunded,
	OrderAmended, OrderOverpaid, OrderOverpaymentReturned,
}

// Known reports whether the type is one of Types.
func (t Type) Known() bool { return slices.Contains(Types, t) }

// MarshalBinary stores a known type as one byte, which is no printable character.
func (t Type) MarshalBinary() ([]byte, error) {
	if place := slices.Index(Types, t); place >= 0 {
		return []byte{byte(place)}, nil
	}
	return []byte(t), nil
}

// UnmarshalBinary reverses MarshalBinary. The place of a type that only a newer
// build knows is kept as it is, and so written back unchanged.
func (t *Type) UnmarshalBinary(stored []byte) error {
	if len(stored) == 1 && int(stored[0]) < len(Types) {
		*t = Types[stored[0]]
	} else {
		*t = Type(stored)
	}
	return nil
}

var typesByWord = map[string]Type{
	"created": OrderCreated, "create": OrderCreated, "paid": OrderPaid, "pay": OrderPaid,
	"shipped": OrderShipped, "ship": OrderShipped, "received": OrderReceived, "receive": OrderReceived,
	"cancelled": OrderCancelled, "canceled": OrderCancelled, "cancel": OrderCancelled,
	"closed": OrderClosed, "close": OrderClosed, "refunded": OrderRefunded, "refund": OrderRefunded,
	"amended": OrderAmended, "amend": OrderAmended, "overpaid": OrderOverpaid, "overpay": OrderOverpaid,
	"overpaymentreturned": OrderOverpaymentReturned,
}

// TypeOfTag reads OrderCreated, order-created, ORDER_CREATED and CREATED alike.
// A tag that it does not know stays as it is.
func TypeOfTag(tag string) Type {
	word := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, tag)
	return cmp.Or(typesByWord[strings.TrimSuffix(strings.TrimPrefix(word, "order"), "event")], Type(tag))
}

// OwnTypePattern is the form of the name of a shop's own event. It leaves out
// what has a meaning in a RocketMQ tag filter.
const OwnTypePattern = `^[A-Za-z][A-Za-z0-9_.-]{0,63}$`

var ownTypePattern = regexp.MustCompile(OwnTypePattern)

// CheckOwnType checks the name of one of the shop's own events. One that could
// be taken for ours is refused, since it would not do what its name says.
func CheckOwnType(t Type) error {
	if !ownTypePattern.MatchString(string(t)) {
		return &FieldError{"type", "must be up to 64 of the letters A-Z and a-z, digits, dots, hyphens and underscores, starting with a letter"}
	}
	if ours := TypeOfTag(string(t)); ours.Known() {
		return &FieldError{"type", "is a name of Orderflow's event " + string(ours) + "; send that event's command, or choose another name"}
	}
	return nil
}
