package event

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on one metadata object. Its size is that of its shortest JSON.
const (
	MaxMetadataSize  = 16 << 10
	MaxMetadataDepth = 32
)

// Metadata is the text of a JSON object of the shop's own, or empty for none.
// It is never decoded, so its numbers keep their digits. It is personal data.
type Metadata string

// MarshalJSONTo writes the object, or an empty one for none.
func (m Metadata) MarshalJSONTo(to *jsontext.Encoder) error {
	if m == "" {
		m = "{}"
	}
	return to.WriteValue(jsontext.Value(m))
}

// UnmarshalJSONFrom reads an object within the limits. It takes null for none, and
// likewise [], which is how PHP writes an empty object.
func (m *Metadata) UnmarshalJSONFrom(from *jsontext.Decoder) error {
	value, err := from.ReadValue()
	if err != nil {
		return err
	}
	value = value.Clone() // Format writes to it
	if err := value.Format(); err != nil {
		return err
	}
	switch {
	case value.Kind() == 'n' || string(value) == "[]":
		return nil
	case value.Kind() != '{':
		return errors.New("must be a JSON object")
	case len(value) > MaxMetadataSize:
		return fmt.Errorf("is larger than %d bytes", MaxMetadataSize)
	case Deeper(value, MaxMetadataDepth):
		return fmt.Errorf("has more than %d levels of objects and arrays", MaxMetadataDepth)
	}
	*m = Metadata(value)
	return nil
}

// Deeper reports whether valid JSON has more than so many levels of objects and arrays.
func Deeper(valid jsontext.Value, levels int) bool {
	// Most objects have too few brackets to be too deep, and counting is far cheaper than parsing.
	if bytes.Count(valid, []byte("{"))+bytes.Count(valid, []byte("[")) <= levels {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(valid))
	for decoder.StackDepth() <= levels {
		if _, err := decoder.ReadToken(); err != nil {
			return false // the end
		}
	}
	return true
}

// MetadataSize returns the bytes of all the metadata in d, the items' included.
func (d *Data) MetadataSize() int {
	size := len(d.Metadata)
	for _, item := range d.Items {
		size += len(item.Metadata)
	}
	return size
}

// DropMetadata removes all the metadata from d, and leaves any shared list of items as it is.
func (d *Data) DropMetadata() {
	d.Metadata, d.Items = "", ItemsOf(Counts(d.Items))
}
