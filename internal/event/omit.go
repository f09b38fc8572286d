package event

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// metadataPaths lists where a body can hold metadata. In a path, dots lead into
// objects, * stands for any name, and an array stands for each of its entries.
var metadataPaths = []string{
	"data.metadata", "data.items.metadata",
	"data.order.metadata", "data.order.items.metadata", "data.order.events.*.metadata",
}

// Omission is the metadata that a receiver does not get. The zero value omits nothing.
type Omission struct {
	paths []string // from the root of a body
}

// Omit returns the omission of some paths, such as address.phone, from every
// metadata object. A path may also begin with "metadata" itself.
func Omit(paths []string) (o Omission) {
	for _, place := range metadataPaths {
		for _, path := range paths {
			o.paths = append(o.paths, place+"."+path)
			if path == "metadata" || strings.HasPrefix(path, "metadata.") {
				o.paths = append(o.paths, place+strings.TrimPrefix(path, "metadata"))
			}
		}
	}
	return o
}

// WithoutMetadata returns a message's body less its metadata, for a copy that
// is kept or shown elsewhere. A body that has none, or is not JSON, stays as it is.
func WithoutMetadata(body []byte) []byte {
	if !bytes.Contains(body, []byte(`"metadata"`)) {
		return body
	}
	cut, err := Omission{metadataPaths}.apply(body)
	if err != nil {
		return body
	}
	return cut
}

func (o Omission) apply(body []byte) ([]byte, error) {
	if len(o.paths) == 0 {
		return body, nil
	}
	var cut bytes.Buffer
	err := copyWithout(jsontext.NewEncoder(&cut), jsontext.NewDecoder(bytes.NewBuffer(body)), o.paths)
	return bytes.TrimSpace(cut.Bytes()), err
}

// copyWithout copies one value, less its members at the paths.
func copyWithout(to *jsontext.Encoder, from *jsontext.Decoder, paths []string) error {
	kind := from.PeekKind()
	if len(paths) == 0 || kind != '{' && kind != '[' {
		value, err := from.ReadValue()
		if err != nil {
			return err
		}
		return to.WriteValue(value)
	}
	copyEntry := copyMember
	if kind == '[' {
		copyEntry = copyWithout
	}
	if err := copyToken(to, from); err != nil {
		return err
	}
	for from.PeekKind() != '}' && from.PeekKind() != ']' {
		if err := copyEntry(to, from, paths); err != nil {
			return err
		}
	}
	return copyToken(to, from)
}

func copyMember(to *jsontext.Encoder, from *jsontext.Decoder, paths []string) error {
	token, err := from.ReadToken()
	if err != nil {
		return err
	}
	name := token.String()
	if slices.Contains(paths, name) || slices.Contains(paths, "*") {
		return from.SkipValue()
	}
	var within []string
	for _, path := range paths {
		if rest, found := strings.CutPrefix(path, name+"."); found {
			within = append(within, rest)
		} else if rest, found := strings.CutPrefix(path, "*."); found {
			within = append(within, rest)
		}
	}
	if err := to.WriteToken(token); err != nil {
		return err
	}
	return copyWithout(to, from, within)
}

func copyToken(to *jsontext.Encoder, from *jsontext.Decoder) error {
	token, err := from.ReadToken()
	if err != nil {
		return err
	}
	return to.WriteToken(token)
}
