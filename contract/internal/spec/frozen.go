package spec

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"orderflow/internal/event"
)

// Frozen is all that a dataversion has ever promised. It only grows, so a field
// added later is as safe as the first ones.
type Frozen struct {
	// Goldens holds the digest of each golden message, by file name.
	Goldens map[string]string `json:"goldens"`
	// Fields is keyed by paths such as OrderCreated.data.items[].sku.
	Fields map[string]Field `json:"fields"`
}

// Field is what senders and readers of one field rely on.
type Field struct {
	Required bool `json:"required,omitzero"`
	Rule
}

func (f Field) String() string {
	text, _ := json.Marshal(f) // it holds only text and numbers
	return string(text)
}

func frozenPath(version int) string { return fmt.Sprintf("frozen/v%d.json", version) }

// GoldenPattern matches the golden messages of a version.
func GoldenPattern(version int) string { return fmt.Sprintf("testdata/v%d/*.json", version) }

// ReadFrozen reads a version's record. Only the current version may have none yet.
func ReadFrozen(dir fs.FS, version int) (f Frozen, err error) {
	text, err := fs.ReadFile(dir, frozenPath(version))
	if errors.Is(err, fs.ErrNotExist) && version == event.Version {
		return f, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &f)
	}
	return f, err
}

// freeze returns the record of each version with what is new, or what breaks them.
func freeze(dir fs.FS, schemas map[event.Type]*Schema) (map[int]Frozen, error) {
	fields := map[string]Field{}
	for t, s := range schemas {
		flatten(fields, string(t), s, false)
	}
	records := map[int]Frozen{}
	var errs []error
	for version := 1; version <= event.Version; version++ {
		f, err := ReadFrozen(dir, version)
		if err != nil {
			return nil, err
		}
		if version == event.Version {
			errs = append(errs, compare(f.Fields, fields, "undo that, or raise event.Version"))
			f.Fields = fields
		} else {
			errs = append(errs, compare(envelopeOf(f.Fields), envelopeOf(fields), "a dataversion can change only data"))
		}
		f.Goldens, err = digestGoldens(dir, version, f.Goldens)
		records[version], errs = f, append(errs, err)
	}
	return records, errors.Join(errs...)
}

func flatten(into map[string]Field, path string, s *Schema, required bool) {
	into[path] = Field{required, s.Rule}
	if s.Items != nil {
		flatten(into, path+"[]", s.Items, false)
	}
	for name, property := range s.Properties {
		flatten(into, Join(path, name), property, slices.Contains(s.Required, name))
	}
}

// envelopeOf keeps what a consumer must read even to hold an event back.
func envelopeOf(fields map[string]Field) map[string]Field {
	kept := maps.Clone(fields)
	maps.DeleteFunc(kept, func(path string, _ Field) bool {
		return strings.Contains(path, ".data.") || strings.HasSuffix(path, ".dataversion")
	})
	return kept
}

// compare allows only new events and new optional fields. A looser rule breaks
// older consumers, and a tighter one breaks the reading of older messages.
func compare(was, now map[string]Field, remedy string) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(was)) {
		if field, ok := now[name]; !ok {
			errs = append(errs, fmt.Errorf("%s is gone; %s", name, remedy))
		} else if !reflect.DeepEqual(field, was[name]) {
			errs = append(errs, fmt.Errorf("%s was %s and is now %s; %s", name, was[name], field, remedy))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		_, old := was[name]
		_, oldParent := was[strings.TrimSuffix(name, path.Ext(name))]
		if !old && oldParent && now[name].Required {
			errs = append(errs, fmt.Errorf("%s is new and required, but older messages lack it; %s", name, remedy))
		}
	}
	return errors.Join(errs...)
}

func digestGoldens(dir fs.FS, version int, was map[string]string) (map[string]string, error) {
	names, err := fs.Glob(dir, GoldenPattern(version))
	if err != nil {
		return nil, err
	}
	digests := map[string]string{}
	for _, name := range names {
		text, err := fs.ReadFile(dir, name)
		if err == nil {
			err = (*jsontext.Value)(&text).Compact() // a checkout may change line ends
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		digests[path.Base(name)] = fmt.Sprintf("%x", sha256.Sum256(text))
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(was)) {
		if digests[name] != was[name] {
			errs = append(errs, fmt.Errorf("the golden message v%d/%s was edited or removed; restore it, and add a new one", version, name))
		}
	}
	return digests, errors.Join(errs...)
}
