package event

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// PlainForm reads what existing order services send: the tag names the event,
// the body is flat JSON, and there is no sequence number.
type PlainForm struct {
	// Major says that amounts are in major units, such as 199.00, and not in minor ones.
	Major bool
	// Currency is that of an order which names none.
	Currency string
}

// Plain is what a plain-form event leaves open.
type Plain struct {
	// Ambiguous marks a part of an order's goods or money that has no id at all.
	// A second one that looks the same may or may not be a duplicate.
	Ambiguous bool
	// Unnamed marks a part that has only its event's id.
	Unnamed bool

	form              PlainForm
	payAmount, amount decimal
	unknown           map[string]jsontext.Value
}

// plainTypes are the events that the plain form can carry.
var plainTypes = []Type{OrderCreated, OrderPaid, OrderShipped, OrderReceived, OrderCancelled, OrderClosed, OrderRefunded}

// wholeRef stands in for the id of a package or refund that takes all that is left.
const wholeRef = "all"

// plainBody matches names without regard to case, hyphens or underscores.
type plainBody struct {
	EventID   Text    `json:"eventId"`
	EventType Text    `json:"eventType"`
	OrderID   Text    `json:"orderId"`
	UserID    Text    `json:"userId"`
	PayAmount decimal `json:"payAmount"`
	Currency  string  `json:"currency"`
	Items     []struct {
		SKU      Text  `json:"sku"`
		SKUID    Text  `json:"skuId"`
		Quantity int64 `json:"quantity"`
	} `json:"items"`
	Phone        Text    `json:"phone"`
	Mobile       Text    `json:"mobile"`
	PaymentID    Text    `json:"paymentId"`
	PackageID    Text    `json:"packageId"`
	RefundID     Text    `json:"refundId"`
	Amount       decimal `json:"amount"`
	RefundAmount decimal `json:"refundAmount"`
	Reason       string  `json:"reason"`

	Unknown map[string]jsontext.Value `json:",embed"`
}

func (f PlainForm) decode(m Message) (Received, error) {
	var body plainBody
	if err := json.Unmarshal(m.Body, &body, json.MatchCaseInsensitiveNames(true)); err != nil {
		return Received{}, Explain(err)
	}
	r := Received{Version: Version, Plain: &Plain{form: f, payAmount: body.PayAmount, unknown: body.Unknown}}
	r.ID, r.Type, r.Time = ID(body.EventID), TypeOfTag(cmp.Or(m.Tag, string(body.EventType))), cmp.Or(body.time(), m.Stored)
	if r.Type == "" {
		return Received{}, errors.New("the message has no tag to name its event")
	}
	var err error
	if r.Data.OrderID, err = body.orderID(m.Key); err != nil {
		return Received{}, err
	}
	body.fill(&r, m)
	if r.ID == "" {
		r.ID = derivedID(r.Data.OrderID, string(r.Type), r.Key().Ref)
	}
	return r, cmp.Or(CheckID("eventId", string(r.ID)), CheckID("the tag", string(r.Type)), r.Data.CheckLimits(), r.checkAmounts())
}

func (b *plainBody) orderID(keys string) (string, error) {
	if b.OrderID != "" {
		return string(b.OrderID), nil
	}
	candidates := slices.DeleteFunc(strings.Fields(keys), func(key string) bool { return key == string(b.EventID) })
	if len(candidates) != 1 {
		return "", fmt.Errorf("there is no order id: the body has no orderId, and the message has %d keys, not one", len(candidates))
	}
	return candidates[0], nil
}

// fill takes the fields that belong to the event's type.
func (b *plainBody) fill(r *Received, m Message) {
	d := &r.Data
	d.Currency = strings.ToUpper(b.Currency)
	if r.Type == OrderCreated || r.Type == OrderShipped {
		for _, item := range b.Items {
			d.Items = append(d.Items, Item{SKU: string(cmp.Or(item.SKU, item.SKUID)), Quantity: item.Quantity})
		}
		d.Items = MergeItems(d.Items)
	}
	switch r.Type {
	case OrderCreated:
		d.UserID, d.Phone, d.Currency = string(b.UserID), string(cmp.Or(b.Phone, b.Mobile)), cmp.Or(d.Currency, r.Plain.form.Currency)
	case OrderPaid:
		d.PaymentID = string(b.PaymentID)
	case OrderShipped:
		d.PackageID = cmp.Or(string(b.PackageID), r.standInRef(m, len(d.Items) > 0 && b.PackageID == ""))
	case OrderRefunded:
		r.Plain.amount = cmp.Or(b.RefundAmount, b.Amount)
		d.RefundID = cmp.Or(string(b.RefundID), r.standInRef(m, r.Plain.amount != "" && b.RefundID == ""))
	case OrderReceived, OrderCancelled, OrderClosed:
		d.Reason = b.Reason
	default:
	}
}

// standInRef names a package or refund that has no id of its own.
func (r *Received) standInRef(m Message, partial bool) string {
	switch {
	case !partial:
		return wholeRef
	case r.ID != "":
		r.Plain.Unnamed = true
		return string(derivedID(string(r.ID), r.Plain.amount.rat().String(), fmt.Sprint(Counts(r.Data.Items))))
	default:
		r.ID, r.Plain.Ambiguous = derivedID(r.Data.OrderID, m.ID, ""), true
		return string(derivedID(r.Data.OrderID, string(m.Body), ""))
	}
}

func derivedID(a, b, c string) ID {
	sum := sha256.Sum256([]byte(a + "\x00" + b + "\x00" + c))
	return ID(fmt.Sprintf("plain_%x", sum[:10]))
}

// time returns 0 unless the body gives an exact instant. A time without a zone
// is not one, and the broker's own time is nearer the truth than a guess.
func (b *plainBody) time() Time {
	const year1973, year5138 = 1e11, 1e14 // as milliseconds; anything else is in another unit
	for _, name := range []string{"time", "eventTime", "occurredAt", "timestamp", "event_time", "occurred_at"} {
		text := strings.Trim(string(b.Unknown[name]), `"`)
		if ms, err := strconv.ParseInt(text, 10, 64); err == nil && ms >= year1973 && ms < year5138 {
			return Time(ms)
		}
		if t, err := ParseTime(text); err == nil && t >= year1973 && t < year5138 {
			return t
		}
	}
	return 0
}
