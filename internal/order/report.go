package order

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"orderflow/internal/event"
)

// Report is a command from a source that cannot be told "no", such as a shop's topic.
// It tells of a step that has been taken, and may come before or after its turn.
type Report struct {
	// Command lacks its amounts until the order's currency is known.
	Command Command `cbor:"1,keyasint"`
	Amounts Amounts `cbor:"2,keyasint"`
	// Currency is set if a step other than the creation names one. It must be the order's.
	Currency string `cbor:"3,keyasint,omitempty"`

	// IfAllowed marks a step that is passed over if the order can never allow it.
	IfAllowed bool `cbor:"4,keyasint,omitempty"`
	// Unmapped marks a report that was read by its fields' names, without a mapping.
	Unmapped bool `cbor:"5,keyasint,omitempty"`
	// PaymentID is set if an unmapped refund names one, which may be the order's payment or an overpayment.
	PaymentID string `cbor:"7,keyasint,omitempty"`
	// StandIn is the id that a package or refund would get if its message had none.
	StandIn string `cbor:"8,keyasint,omitempty"`
	// Anonymous marks a package or refund that has no id but its content. A second
	// message with that content may or may not be a repeat.
	Anonymous bool `cbor:"6,keyasint,omitempty"`
}

// MajorScale is the unit of major amounts in a Report: no currency has smaller parts.
const MajorScale = 10_000

// Amounts are a report's amounts, as far as it gives them.
type Amounts struct {
	// Major is set if they are major units times MajorScale, and not minor units.
	Major     bool   `cbor:"1,keyasint,omitempty"`
	PayAmount *int64 `cbor:"2,keyasint,omitempty"`
	Amount    *int64 `cbor:"3,keyasint,omitempty"`
	// Price is a payAmount on a refund that has no amount. Unless it is the order's, it may be meant as one.
	Price *int64 `cbor:"4,keyasint,omitempty"`
}

// NewReport reads and checks a command in JSON, whose amounts are given apart.
func NewReport(action Action, text []byte, amounts Amounts) (*Report, error) {
	c, err := decode(text, action, "")
	if err != nil {
		return nil, err
	}
	// The checks of a command ask only whether an amount is given, and whether it is 0.
	if amounts.PayAmount != nil {
		c.Event.Data.PayAmount = min(1, *amounts.PayAmount)
		c.Given.add(payAmountField)
	}
	if amounts.Amount != nil {
		c.Event.Data.Amount = min(1, *amounts.Amount)
		c.Given.add(amountField)
	}
	if err := c.finish(); err != nil {
		return nil, err
	}
	return &Report{Command: c, Amounts: amounts}, nil
}

// CommandFor returns the command, with its amounts in minor units of the order's currency.
func (r *Report) CommandFor(s *State) (Command, error) {
	c := r.Command
	c.reported = true
	d := &c.Event.Data
	currency := cmp.Or(d.Currency, s.Currency, event.DefaultCurrency)
	if r.Currency != "" && r.Currency != currency {
		return c, fieldError("currency", "differs from the order's")
	}
	var price int64
	err := cmp.Or(
		r.Amounts.convert("payAmount", r.Amounts.PayAmount, currency, &d.PayAmount),
		r.Amounts.convert("amount", r.Amounts.Amount, currency, &d.Amount),
		r.Amounts.convert("payAmount", r.Amounts.Price, currency, &price),
	)
	if err == nil && r.Amounts.Price != nil && price != s.PayAmount {
		err = fieldError("amount", "is missing, and payAmount is not the order's; map it in plain_form.messages")
	}
	return c, err
}

// convert never rounds.
func (a Amounts) convert(field string, given *int64, currency string, minor *int64) error {
	if given == nil {
		return nil
	}
	unit := int64(1)
	if a.Major {
		unit = MajorScale / event.MinorPerMajor(currency)
	}
	*minor = *given / unit
	switch {
	case *given%unit != 0:
		return fieldError(field, "has more decimals than its currency, with plain_form.amount_unit set to major")
	case *minor > event.MaxAmount:
		return fieldError(field, fmt.Sprintf("must be from 0 to %d minor units", event.MaxAmount))
	default:
		return nil
	}
}

// JSON writes the command as the API takes it.
func (c *Command) JSON() (jsontext.Value, error) {
	var members map[string]jsontext.Value
	all, err := json.Marshal(&c.Event.Data)
	if err == nil {
		err = json.Unmarshal(all, &members)
	}
	if err != nil {
		return nil, err
	}
	members["amount"] = fmt.Append(nil, c.Event.Data.Amount) // Data leaves out a 0
	members["type"] = fmt.Appendf(nil, "%q", c.Event.Type)
	text := fmt.Appendf(nil, `{"action":%q`, c.Action)
	for place, f := range fields {
		if c.Given.has(place) && members[f.name] != nil {
			text = fmt.Appendf(text, ",%q:%s", f.name, members[f.name])
		}
	}
	return append(text, '}'), nil
}

// lifeOrder lists the steps in the order in which waiting ones run.
var lifeOrder = []Action{Create, Amend, OwnEvent, Pay, Overpay, Ship, Receive, Refund, Cancel, Close}

// runsBefore compares two reports that wait. One for all that is left follows the parts.
func (r *Report) runsBefore(other *Report) int {
	stage := func(c *Command) int {
		n := 2 * slices.Index(lifeOrder, c.Action)
		if c.Action == Ship && !c.Given.has(itemsField) || c.Action == Refund && !c.Given.has(amountField) {
			n++
		}
		return n
	}
	return cmp.Or(cmp.Compare(stage(&r.Command), stage(&other.Command)), cmp.Compare(r.Command.madeAt(), other.Command.madeAt()))
}

// madeAt returns when the step was taken, as far as is known.
func (c *Command) madeAt() event.Time { return cmp.Or(c.Event.Data.OccurredAt, c.Arrived) }
