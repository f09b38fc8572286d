package contract_test

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/require"

	"orderflow/contract/internal/spec"
)

type object = map[string]any

func parse[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(text, &value), string(text))
	return value
}

func marshal[T any](t *testing.T, value T) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return text
}

// walk visits every object within a value, with a path such as data.items[].
// It stays out of metadata, which is the shop's own.
func walk(value any, path string, visit func(path string, o object)) {
	switch value := value.(type) {
	case object:
		for name, member := range value {
			if name != "metadata" {
				walk(member, spec.Join(path, name), visit)
			}
		}
		visit(path, value)
	case []any:
		for _, entry := range value {
			walk(entry, path+"[]", visit)
		}
	}
}

// compile returns the schema at a JSON pointer in a document.
func compile(t *testing.T, document object, pointer string) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	require.NoError(t, compiler.AddResource("urn:document", document))
	schema, err := compiler.Compile("urn:document#" + pointer)
	require.NoError(t, err)
	return schema
}
