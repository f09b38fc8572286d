package mapping

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"orderflow/internal/event"
	"orderflow/internal/order"
)

// draft gathers a command's fields, in the spellings that the API takes.
type draft struct {
	mapper *Mapper
	action order.Action

	fields      object
	amounts     order.Amounts
	hasCurrency bool
	metadata    string
}

// errLeftOut is for a bad value that only one service would use, and that so must not stop the order.
var errLeftOut = errors.New("left out")

// set gives the command a field that has a value.
func (d *draft) set(name string, value gjson.Result) (err error) {
	raw := value.Raw
	switch name {
	case "payAmount":
		d.amounts.PayAmount, err = d.mapper.amount(name, value)
		return err
	case "amount":
		d.amounts.Amount, err = d.mapper.amount(name, value)
		return err
	case "metadata":
		if !value.IsObject() {
			return &event.FieldError{Field: name, Problem: "must be a JSON object"}
		}
		d.metadata = raw
		return nil
	case "occurredAt", "payBy":
		at, err := d.mapper.instant(name, value)
		if err != nil {
			return err
		}
		raw = strconv.Quote(at.String())
	case "phone":
		if !event.IsPhone(scalarText(value)) || value.Type == gjson.Number && strings.Contains(raw, ".") {
			return errLeftOut
		}
	case "reason":
		if utf8.RuneCountInString(scalarText(value)) > event.MaxReasonLength {
			return errLeftOut
		}
		raw = textValue(scalarText(value)).Raw // a reason may be a code
	case "currency":
		d.hasCurrency = true
	}
	d.fields.set(name, raw)
	return nil
}

// report checks the command for one order.
func (d *draft) report(orderID gjson.Result, forwarded string) (*order.Report, error) {
	fields := slices.Clone(d.fields)
	fields.set("orderId", orderID.Raw)
	if d.action == order.Create && !d.hasCurrency {
		fields.set("currency", strconv.Quote(d.mapper.currency))
	}
	if metadata := merge(d.metadata, forwarded); metadata != "" {
		fields.set("metadata", metadata)
	}
	amounts := d.amounts
	amounts.Major = d.mapper.major
	return order.NewReport(d.action, append(fields, '}'), amounts)
}

var decimalPattern = regexp.MustCompile(`^-?\d{1,20}(\.\d{1,20})?([eE][+-]?\d{1,2})?$`)

// amount reads a number, quoted or not, in the unit of order.Amounts. It never passes through a float.
func (m *Mapper) amount(field string, value gjson.Result) (*int64, error) {
	refuse := func(problem string) (*int64, error) { return nil, &event.FieldError{Field: field, Problem: problem} }
	text := strings.TrimSpace(scalarText(value))
	if !decimalPattern.MatchString(text) {
		return refuse("must be a number")
	}
	amount, _ := new(big.Rat).SetString(text) // it matched the pattern
	if m.major {
		amount.Mul(amount, big.NewRat(order.MajorScale, 1))
	}
	// Java writes 19900 as 1.99E+4 at times, but 199.00 is more likely in major units.
	looksMajor := strings.Contains(text, ".") && !strings.ContainsAny(text, "eE")
	switch {
	case !m.major && (looksMajor || !amount.IsInt()):
		return refuse("is not a whole number, but plain_form.amount_unit is minor")
	case !amount.IsInt():
		return refuse("has more decimals than any currency")
	case amount.Sign() < 0 || !amount.Num().IsInt64():
		return refuse(fmt.Sprintf("must be from 0 to %d minor units", event.MaxAmount))
	default:
		return new(amount.Num().Int64()), nil
	}
}

// instant reads text with or without a zone, and seconds or milliseconds since the epoch.
func (m *Mapper) instant(field string, value gjson.Result) (event.Time, error) {
	const secondsDigits, millisecondsDigits = 10, 13 // from 2001 to 2286
	text := scalarText(value)
	number, err := strconv.ParseUint(text, 10, 63)
	if err == nil && len(text) == millisecondsDigits {
		return event.Time(number), nil
	}
	if err == nil && len(text) == secondsDigits {
		return event.TimeOf(time.Unix(int64(number), 0)), nil
	}
	at, err := event.ParseTime(text)
	if err == nil {
		return at, nil
	}
	asUTC, zonelessErr := event.ParseTime(text + "Z")
	switch {
	case zonelessErr != nil:
		return 0, &event.FieldError{Field: field, Problem: err.Error()}
	case m.zone == nil:
		return 0, &event.FieldError{Field: field, Problem: "names no zone; set plain_form.time_zone"}
	default:
		t := asUTC.UTC()
		return event.TimeOf(time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), m.zone)), nil
	}
}
