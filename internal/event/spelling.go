package event

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The types in this file read the ways in which senders spell a value in JSON.
// Each leaves its value as it is on reading null.

// Text is an id, written as a string or as a number. A number is taken digit
// for digit, however long it is.
type Text string

// UnmarshalJSONFrom reads a string, a whole number or null.
func (t *Text) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	switch kind := value.Kind(); {
	case kind == '"':
		var scratch [MaxIDLength]byte
		text, err := jsontext.AppendUnquote(scratch[:0], value)
		*t = Text(text)
		return err
	case kind == '0' && !bytes.ContainsAny(value, ".eE"):
		*t = Text(value)
	case kind != 'n':
		return errors.New("must be text or a whole number")
	}
	return nil
}

// Amount is an amount in minor units, in quotes or not. It has no decimal point,
// since 199.00 is more likely meant in major units.
type Amount int64

// UnmarshalJSONFrom reads 19900, "19900" or null.
func (a *Amount) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil || value.Kind() == 'n' {
		return err
	}
	return parseInteger(unquoted(value), (*int64)(a), "must be a whole number of minor units, such as 19900 for 199.00")
}

// Quantity is a number of pieces, in quotes or not.
type Quantity int64

// UnmarshalJSONFrom reads 2, "2", 2.0, "2.00" or null. It refuses 2.000, which
// in some countries is two thousand.
func (q *Quantity) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil || value.Kind() == 'n' {
		return err
	}
	digits := unquoted(value)
	if whole, fraction, _ := strings.Cut(digits, "."); fraction == "0" || fraction == "00" {
		digits = whole
	}
	return parseInteger(digits, (*int64)(q), "must be a whole number")
}

func parseInteger(digits string, into *int64, rule string) (err error) {
	*into, err = strconv.ParseInt(digits, 10, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return errors.New(rule)
	}
	return err
}

// Flag is true or false, in quotes or not, or 1 or 0.
type Flag bool

// UnmarshalJSONFrom reads a flag or null.
func (f *Flag) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	if err != nil || value.Kind() == 'n' {
		return err
	}
	set, err := strconv.ParseBool(unquoted(value))
	if err != nil {
		return errors.New("must be true or false")
	}
	*f = Flag(set)
	return nil
}

func unquoted(value jsontext.Value) string {
	return string(bytes.TrimSpace(bytes.Trim(value, `"`)))
}
