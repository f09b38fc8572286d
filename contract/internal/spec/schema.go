package spec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"orderflow/internal/event"
)

// Schema is the part of JSON Schema, draft 7, that the contract uses.
type Schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	Rule
	Personal   bool               `json:"x-personal,omitzero"`
	Required   []string           `json:"required,omitempty"`
	Properties map[string]*Schema `json:"properties,omitempty"`
	Items      *Schema            `json:"items,omitzero"`
}

// Rule is what a value may be, and what it is measured in.
type Rule struct {
	Type         string `json:"type"`
	Const        string `json:"const,omitempty"`
	Format       string `json:"format,omitempty"`
	Pattern      string `json:"pattern,omitempty"`
	MinLength    int    `json:"minLength,omitzero"`
	MaxLength    int    `json:"maxLength,omitzero"`
	MaxBytes     int    `json:"x-max-bytes,omitzero"`
	Minimum      *int64 `json:"minimum,omitzero"`
	Maximum      *int64 `json:"maximum,omitzero"`
	MaxItems     int    `json:"maxItems,omitzero"`
	MaxJSONBytes int    `json:"x-max-json-bytes,omitzero"`
	MaxDepth     int    `json:"x-max-depth,omitzero"`
	Unit         string `json:"x-unit,omitempty"`
	Currency     string `json:"x-currency,omitempty"`
	TimeZone     string `json:"x-time-zone,omitempty"`
}

// OwnEvent stands for all of the shop's own events, which share one schema.
const OwnEvent event.Type = "OwnEvent"

// Kinds lists what has a schema.
var Kinds = append(slices.Clone(event.Types), OwnEvent)

// KindOf returns the one of Kinds that describes an event.
func KindOf(e event.Event) event.Type {
	if e.Own() {
		return OwnEvent
	}
	return e.Type
}

// Schemas returns the schema of each event's whole body. Names and types come
// from what event.Encode writes, and the rest from the notes.
func Schemas() (map[event.Type]*Schema, error) {
	full, bare, err := samples()
	if err != nil {
		return nil, err
	}
	schemas := map[event.Type]*Schema{}
	for _, t := range Kinds {
		b := builder{eventType: t, notes: notes(t)}
		s := b.build("", full, bare)
		if err := b.finish(); err != nil {
			return nil, err
		}
		s.Dialect, s.Title = "http://json-schema.org/draft-07/schema#", string(t)
		schemas[t] = s
	}
	return schemas, nil
}

type builder struct {
	eventType event.Type
	// notes loses each one as its field is found.
	notes map[string]note
	errs  []error
}

// build describes the value at path, given its form in the two samples.
func (b *builder) build(path string, full, bare any) *Schema {
	n := b.notes[path]
	delete(b.notes, path)
	if n.text == "" {
		b.errs = append(b.errs, fmt.Errorf("%s has no description in contract/internal/spec/notes.go", Join(string(b.eventType), path)))
	}
	s := &Schema{Description: n.text, Rule: n.rule, Personal: n.personal}
	s.Type = jsonType(full)
	switch full := full.(type) {
	case []any:
		var entry any
		if list, ok := bare.([]any); ok {
			entry = list[0]
		}
		s.Items = b.build(path+"[]", full[0], entry)
	case map[string]any:
		always, _ := bare.(map[string]any)
		b.addProperties(s, path, full, always)
	}
	return s
}

func (b *builder) addProperties(s *Schema, path string, full, always map[string]any) {
	s.Properties = map[string]*Schema{}
	for _, name := range slices.Sorted(maps.Keys(full)) {
		n := b.notes[Join(path, name)]
		bare, written := always[name]
		property := b.build(Join(path, name), full[name], bare)
		if n.only != nil && !slices.Contains(n.only, b.eventType) {
			continue
		}
		s.Properties[name] = property
		// The bare sample's lists hold an entry only to show its fields.
		if n.required || written && property.Items == nil {
			s.Required = append(s.Required, name)
		}
	}
}

func (b *builder) finish() error {
	for _, path := range slices.Sorted(maps.Keys(b.notes)) {
		b.errs = append(b.errs, fmt.Errorf("%s has a note, but is not a field any more", path))
	}
	return errors.Join(b.errs...)
}

// Join adds a name to a path such as data.items[].
func Join(path, name string) string { return strings.Trim(path+"."+name, ".") }
