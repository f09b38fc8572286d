package event

import (
	"errors"
	"strings"

	"github.com/google/uuid"
)

// ID identifies an event. Ours are "evt_" and a UUID; other producers' may be
// any text.
type ID string

const (
	idPrefix   = "evt_"
	uuidLength = 36 // of the one form that UnmarshalBinary gives back
)

// The first byte of a stored ID tells its form.
const (
	textID byte = iota
	packedID
)

// NewID returns an id that no other event has.
func NewID() ID { return ID(idPrefix + uuid.NewString()) }

// MarshalBinary packs our own ids from 40 bytes into 17, since every service
// stores each of them.
func (id ID) MarshalBinary() ([]byte, error) {
	if text, ok := strings.CutPrefix(string(id), idPrefix); ok {
		if u, err := uuid.Parse(text); err == nil && len(text) == uuidLength && text == strings.ToLower(text) {
			return append([]byte{packedID}, u[:]...), nil
		}
	}
	return append([]byte{textID}, id...), nil
}

// UnmarshalBinary reverses MarshalBinary.
func (id *ID) UnmarshalBinary(stored []byte) error {
	switch {
	case len(stored) == 1+len(uuid.UUID{}) && stored[0] == packedID:
		*id = ID(idPrefix + uuid.UUID(stored[1:]).String())
	case len(stored) > 0 && stored[0] == textID:
		*id = ID(stored[1:])
	default:
		return errors.New("damaged event id")
	}
	return nil
}
