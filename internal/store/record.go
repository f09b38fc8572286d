package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/fxamacker/cbor/v2"
)

// A stored record is a stamp and then CBOR. The stamp is the format version and
// eight random bytes, new with each write; commit.lua compares it.
const stampSize = 9

const usualRecordSize = 320

// ErrDamaged marks a record that cannot be read.
var ErrDamaged = errors.New("damaged")

func stampOf(stored string) string { return stored[:min(stampSize, len(stored))] }

// encodeRecord writes a record at the end of a buffer that many share, and returns that part.
func encodeRecord[R any](record *R, buffer *bytes.Buffer) []byte {
	start := buffer.Len()
	buffer.Write(binary.BigEndian.AppendUint64(append(buffer.AvailableBuffer(), Format), rand.Uint64()))
	encodeTo(buffer, record)
	return buffer.Bytes()[start:]
}

// decodeRecord leaves the record at its zero value if nothing is stored.
func decodeRecord[R any](orderID, stored string, record *R) error {
	return decodeFormat(Format, orderID, stored, record)
}

func decodeFormat[R any](format byte, orderID, stored string, record *R) error {
	if stored == "" {
		return nil
	}
	if len(stored) <= stampSize || stored[0] != format {
		return fmt.Errorf("the record of %q is %w: it is not in format %d", orderID, ErrDamaged, format)
	}
	if err := Decode([]byte(stored[stampSize:]), record); err != nil {
		return fmt.Errorf("the record of %q is %w: %w", orderID, ErrDamaged, err)
	}
	return nil
}

// Other producers' tags and keys are stored as they came, valid UTF-8 or not.
var decoding, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()

// Encode writes a value the way that all of Orderflow's data is stored.
func Encode[V any](value *V) []byte {
	var buffer bytes.Buffer
	encodeTo(&buffer, value)
	return buffer.Bytes()
}

func encodeTo[V any](buffer *bytes.Buffer, value *V) {
	if err := cbor.MarshalToBuffer(value, buffer); err != nil {
		panic(err) // only a type can be at fault, and tests store each of ours
	}
}

// Decode reads what Encode wrote.
func Decode[V any](stored []byte, value *V) error { return decoding.Unmarshal(stored, value) }
