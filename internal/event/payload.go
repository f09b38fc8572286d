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
	// unread is data that came before what tells how to read it, or that this build cannot read.
	unread jsontext.Value
}

func (p *payload) UnmarshalJSONFrom(from *jsontext.Decoder) error {
	if p.of.Source != "" && known(p.of.Type, p.of.Own, p.of.Version) {
		return p.read(from)
	}
	return json.UnmarshalDecode(from, &p.unread)
}

// finish reads the data of a known event, if that is still to be done.
func (p *payload) finish() error {
	if p.unread == nil {
		return nil
	}
	return p.read(jsontext.NewDecoder(bytes.NewReader(p.unread)))
}

func (p *payload) read(from *jsontext.Decoder) error {
	// These may be 0, so a missing one must be told from that: it stays out of range.
	p.data.PayAmount = -1
	if p.of.Type == OrderRefunded {
		p.data.Amount = -1
	}
	return Readers[p.of.Version](from, &p.data)
}

func known(t Type, own bool, version int) bool { return (own || t.Known()) && Readers[version] != nil }
