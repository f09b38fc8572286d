package event

import (
	"crypto/sha256"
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

// DeriveID returns the id of the event with this key. A command that is sent again
// after any loss so gives the same event id, and its receivers know it as a repeat.
//
// Stored events leave their ids out and rely on this, so it must never change.
func DeriveID(env, orderID string, key Key) ID {
	sum := sha256.Sum256([]byte(env + "\x00" + orderID + "\x00" + string(key.Type) + "\x00" + key.Ref))
	// These bits make it a UUID of version 8, as RFC 9562 describes for SHA-256.
	sum[6] = sum[6]&0x0f | 0x80
	sum[8] = sum[8]&0x3f | 0x80
	return ID(idPrefix + uuid.UUID(sum[:16]).String())
}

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
