package event

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// decimal is an amount as its sender wrote it, or empty. It never passes
// through a float.
type decimal string

var decimalPattern = regexp.MustCompile(`^-?\d{1,20}(\.\d{1,20})?([eE][+-]?\d{1,2})?$`)

// UnmarshalJSONFrom reads a number, or one in quotes as Java's BigDecimal often is.
func (d *decimal) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil || value.Kind() == 'n' {
		return err
	}
	if *d = decimal(strings.Trim(string(value), `"`)); !decimalPattern.MatchString(string(*d)) {
		return errors.New("must be a number")
	}
	return nil
}

func (d decimal) rat() *big.Rat {
	amount, _ := new(big.Rat).SetString(string(cmp.Or(d, "0"))) // it matched the pattern
	return amount
}

// minorUnits converts an amount. One that does not fit the stated unit is an
// error, and is never rounded.
func (f PlainForm) minorUnits(field string, d decimal, currency string) (int64, error) {
	amount := d.rat()
	if f.Major {
		amount.Mul(amount, big.NewRat(minorPerMajor(currency), 1))
	} else if strings.ContainsAny(string(d), ".eE") {
		return 0, &FieldError{field, "is not a whole number, but plain_form.amount_unit is minor"}
	}
	if !amount.IsInt() {
		return 0, &FieldError{field, "has more decimals than its currency, with plain_form.amount_unit set to major"}
	}
	if n := amount.Num(); n.IsInt64() && n.Sign() >= 0 && n.Int64() <= MaxAmount {
		return n.Int64(), nil
	}
	return 0, &FieldError{field, fmt.Sprintf("must be from 0 to %d minor units", MaxAmount)}
}

// Amounts returns the event's amounts in minor units of its order's currency.
// One that the event does not give is nil.
func (p *Plain) Amounts(currency string) (payAmount, amount *int64, err error) {
	convert := func(field string, d decimal) *int64 {
		if d == "" || err != nil {
			return nil
		}
		var n int64
		n, err = p.form.minorUnits(field, d, currency)
		return &n
	}
	payAmount, amount = convert("payAmount", p.payAmount), convert("amount", p.amount)
	return payAmount, amount, err
}

// checkAmounts finds what is wrong already. In major units that must wait until
// the currency is known.
func (r Received) checkAmounts() error {
	if !r.Known() || r.Plain.form.Major && r.Data.Currency == "" {
		return nil
	}
	_, _, err := r.Plain.Amounts(r.Data.Currency)
	return err
}
