package event

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// Text is an id in JSON, where senders write it as a string or as a number.
// A number is taken digit for digit, however long it is.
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
