package inbox

import (
	"fmt"

	"github.com/cespare/xxhash/v2"

	"orderflow/internal/event"
	"orderflow/internal/store"
)

// DeadLetter is a message that is not a usable event.
type DeadLetter struct {
	Message event.Message `cbor:"1,keyasint"`
	Cause   string        `cbor:"2,keyasint"`
	Time    event.Time    `cbor:"3,keyasint"`
}

// ID names the letter by its place on the broker and its bytes, so a message
// that is delivered again makes no second letter.
func (d DeadLetter) ID() string {
	m := d.Message
	return fmt.Sprintf("dead_%016x", xxhash.Sum64(fmt.Appendf(nil, "%v %s", m.Position, m.Body)))
}

func (e edit) bury(m event.Message, cause error) {
	letter := DeadLetter{Message: m, Cause: cause.Error(), Time: e.tx.Now}
	e.tx.SetField(e.keys.Dead(), letter.ID(), string(store.Encode(&letter)))
}
