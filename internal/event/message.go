package event

import (
	"fmt"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"
)

// Message is an event, or something that claims to be one, as the broker
// carries it.
type Message struct {
	// ID is the broker's message id. For our own messages it is the event id.
	ID   string `cbor:"1,keyasint,omitempty"`
	Tag  string `cbor:"2,keyasint,omitempty"`
	Key  string `cbor:"3,keyasint,omitempty"`
	Body []byte `cbor:"4,keyasint"`

	// The rest is set on a message that has come from the broker.
	Position Position `cbor:"5,keyasint"`
	Stored   Time     `cbor:"6,keyasint,omitzero"`
	Topic    string   `cbor:"7,keyasint,omitempty"`
	// Flaw says why Body is not what the sender wrote, such as that it could not be inflated.
	Flaw string `cbor:"8,keyasint,omitempty"`
}

// Foreign reports whether the message is not one of Orderflow's events, readable or
// not. This alone decides whether it is for the intake or for the services.
func (m *Message) Foreign() bool {
	return !strings.HasPrefix(gjson.GetBytes(m.Body, "source").Str, sourcePrefix)
}

// Fingerprint is the same for each copy of a message that the broker or the sender's
// client library makes. It differs if the application sends the same text again.
type Fingerprint uint64

func (f Fingerprint) String() string { return fmt.Sprintf("%016x", uint64(f)) }

// Fingerprint returns the message's fingerprint. The id alone will not do, since some clients repeat ids.
func (m *Message) Fingerprint() Fingerprint {
	var hash xxhash.Digest
	hash.Reset()
	_, _ = hash.WriteString(m.ID + "\x00" + m.Tag + "\x00") // a hash takes anything
	_, _ = hash.Write(m.Body)
	return Fingerprint(hash.Sum64())
}

// Position is where a broker keeps a message.
type Position struct {
	_      struct{} `cbor:",toarray"`
	Broker string   `json:"broker"`
	Queue  int      `json:"queue"`
	Offset int64    `json:"offset"`
}
