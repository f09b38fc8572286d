// Package spec derives the published contract from the event package, and
// refuses changes that would break a dataversion.
package spec

import (
	"errors"
	"io/fs"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"orderflow/internal/event"
)

// Files returns every generated file, by its path in the contract's directory.
func Files(dir fs.FS) (map[string][]byte, error) {
	schemas, err := Schemas()
	if err != nil {
		return nil, err
	}
	frozen, err := freeze(dir, schemas)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	var errs []error
	add := func(name string, text []byte, err error) {
		files[name], errs = append(text, '\n'), append(errs, err)
	}
	for eventType, schema := range schemas {
		text, err := indented(schema)
		add(SchemaPath(eventType), text, err)
	}
	text, err := indented(asyncAPI())
	add("asyncapi.json", text, err)
	for version, record := range frozen {
		text, err := indented(record)
		add(frozenPath(version), text, err)
	}
	return files, errors.Join(errs...)
}

// SchemaPath returns where an event's schema is, in the contract's directory.
func SchemaPath(t event.Type) string { return "schemas/" + string(t) + ".json" }

func indented[T any](value T) ([]byte, error) {
	return json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "))
}
