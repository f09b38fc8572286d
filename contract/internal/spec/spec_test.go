package spec

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
)

func TestFieldsAndNotesMustMatch(t *testing.T) {
	full, bare, err := samples()
	require.NoError(t, err)
	full["colour"] = "red"
	delete(full, "subject")
	b := builder{eventType: event.OrderPaid, notes: notes(event.OrderPaid)}
	b.build("", full, bare)
	err = b.finish()
	assert.ErrorContains(t, err, "OrderPaid.colour has no description")
	assert.ErrorContains(t, err, "subject has a note, but is not a field")
}

func TestOnlyNewEventsAndOptionalFieldsAreCompatible(t *testing.T) {
	type fields = map[string]Field
	sum := Field{Required: true, Rule: between(1, 9)}
	for name, c := range map[string]struct {
		now     fields
		problem string
	}{
		"an optional field":  {fields{"A": {}, "A.sum": sum, "A.new": {}}, ""},
		"an optional object": {fields{"A": {}, "A.sum": sum, "A.new": {}, "A.new.sum": sum}, ""},
		"an event":           {fields{"A": {}, "A.sum": sum, "B": {}, "B.sum": sum}, ""},
		"a required field":   {fields{"A": {}, "A.sum": sum, "A.new": sum}, "A.new is new and required"},
		"removed":            {fields{"A": {}}, "A.sum is gone"},
		"made optional":      {fields{"A": {}, "A.sum": {Rule: sum.Rule}}, "A.sum was"},
		"loosened":           {fields{"A": {}, "A.sum": {true, between(1, 10)}}, "A.sum was"},
		"tightened":          {fields{"A": {}, "A.sum": {true, between(2, 9)}}, "A.sum was"},
	} {
		if err := compare(fields{"A": {}, "A.sum": sum}, c.now, ""); c.problem == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.problem, name)
		}
	}
}

func TestAGoldenMessageCannotBeEditedOrRemoved(t *testing.T) {
	holding := func(text string) fstest.MapFS { return fstest.MapFS{"testdata/v1/A.json": {Data: []byte(text)}} }
	was, err := digestGoldens(holding("{\"a\":1}\n"), 1, nil)
	require.NoError(t, err)
	_, err = digestGoldens(holding("{\"a\":1}\r\n"), 1, was)
	require.NoError(t, err)
	for _, dir := range []fstest.MapFS{holding(`{"a":2}`), {}} {
		_, err = digestGoldens(dir, 1, was)
		assert.ErrorContains(t, err, "v1/A.json was edited or removed")
	}
}
