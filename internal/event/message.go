package event

// Message is an event, or something that claims to be one, as the broker
// carries it.
type Message struct {
	// ID is the broker's message id. For our own messages it is the event id.
	ID   string `cbor:"1,keyasint,omitempty"`
	Tag  string `cbor:"2,keyasint,omitempty"`
	Key  string `cbor:"3,keyasint,omitempty"`
	Body []byte `cbor:"4,keyasint"`

	// The broker sets these two.
	Position Position `cbor:"5,keyasint"`
	Stored   Time     `cbor:"6,keyasint,omitzero"`
}

// Position is where a broker keeps a message.
type Position struct {
	_      struct{} `cbor:",toarray"`
	Broker string   `json:"broker"`
	Queue  int      `json:"queue"`
	Offset int64    `json:"offset"`
}
