package event

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Readers holds, for each dataversion that this build knows, the function that
// converts its data to today's form. Handlers never see another.
var Readers = map[int]func(from *jsontext.Decoder, into *Data) error{
	1: func(from *jsontext.Decoder, into *Data) error { return json.UnmarshalDecode(from, into) },
}

// payload reads an event's data, whose shape depends on its type and version.
type payload struct {
	of   *attributes
	data Data
	// early is data that came before what tells how to read it.
	early jsontext.Value
}

func (p *payload) UnmarshalJSONFrom(from *jsontext.Decoder) error {
	switch {
	case p.of.Source == "" || p.of.Type == "" || p.of.Version == 0:
		return json.UnmarshalDecode(from, &p.early)
	case known(p.of.Type, p.of.Version):
		return Readers[p.of.Version](from, &p.data)
	default:
		return from.SkipValue()
	}
}

// finish reads the data of a known event, if that came early.
func (p *payload) finish() error {
	if p.early == nil {
		return nil
	}
	return Readers[p.of.Version](jsontext.NewDecoder(bytes.NewReader(p.early)), &p.data)
}

func known(t Type, version int) bool { return t.Known() && Readers[version] != nil }
