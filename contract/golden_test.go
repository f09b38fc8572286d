package contract_test

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/contract/internal/spec"
	"orderflow/internal/event"
)

const env = "dev"

type golden struct {
	name    string
	version int
	body    []byte
	want    event.Event
	// fields are those that its version has promised.
	fields map[string]spec.Field
}

func goldens(t *testing.T) (all []golden) {
	events := goldenEvents()
	for version := 1; version <= event.Version; version++ {
		frozen, err := spec.ReadFrozen(dir, version)
		require.NoError(t, err)
		names, err := fs.Glob(dir, spec.GoldenPattern(version))
		require.NoError(t, err)
		require.NotEmpty(t, names, "dataversion %d has no golden messages", version)
		for _, name := range names {
			want, ok := events[path.Base(name)]
			require.True(t, ok, "add the meaning of %s to goldenEvents", name)
			all = append(all, golden{name, version, read(t, name), want, frozen.Fields})
		}
	}
	return all
}

func decode(body []byte) (event.Received, error) {
	return event.Decoder{Env: env}.Decode(event.Message{Body: body})
}

func encode(t *testing.T, e event.Event) []byte {
	m, err := event.Encode(e, env)
	require.NoError(t, err)
	return m.Body
}

func TestGoldenMessagesOfEveryVersionDecodeToTheSameEvents(t *testing.T) {
	for _, g := range goldens(t) {
		got, err := decode(g.body)
		require.NoError(t, err, g.name)
		assert.True(t, got.Known(), "event.Readers cannot read %s", g.name)
		assert.Equal(t, g.version, got.Version, g.name)
		assert.Equal(t, g.want, got.Event, g.name)
	}
}

func TestThisBuildWritesTheGoldenMessagesOfItsVersion(t *testing.T) {
	for _, g := range goldens(t) {
		if g.version == event.Version {
			assert.JSONEq(t, string(g.body), string(encode(t, g.want)), g.name)
			assertValid(t, spec.KindOf(g.want), g.body)
		}
	}
}

func TestEveryVersionEventAndFieldHasAGoldenMessage(t *testing.T) {
	assert.Equal(t, event.Version, slices.Max(slices.Collect(maps.Keys(event.Readers))), "the newest reader is not that of event.Version")
	for _, eventType := range spec.Kinds {
		for _, form := range []string{"minimal", "full"} {
			assert.FileExists(t, strings.Replace(spec.GoldenPattern(event.Version), "*", fmt.Sprint(eventType, ".", form), 1))
		}
	}
	unseen := map[int]map[string]spec.Field{}
	for _, g := range goldens(t) {
		if unseen[g.version] == nil {
			unseen[g.version] = maps.Clone(g.fields)
		}
		walk(parse[object](t, g.body), string(spec.KindOf(g.want)), func(path string, o object) {
			delete(unseen[g.version], path)
			for name := range o {
				delete(unseen[g.version], spec.Join(path, name))
				delete(unseen[g.version], spec.Join(path, name)+"[]")
			}
		})
	}
	for version, fields := range unseen {
		assert.Empty(t, slices.Sorted(maps.Keys(fields)), "no golden message of dataversion %d has these fields", version)
	}
}

func TestUnknownFieldsAreAllowedEverywhere(t *testing.T) {
	for _, g := range goldens(t) {
		body := parse[object](t, g.body)
		walk(body, "", func(_ string, o object) { o["addedlater"] = "x" })
		got, err := decode(marshal(t, body))
		require.NoError(t, err, g.name)
		// The test's own JSON has rounded the metadata's numbers.
		g.want.Data.DropMetadata()
		got.Data.DropMetadata()
		assert.Equal(t, g.want, got.Event, g.name)
		if g.version == event.Version {
			assert.NoError(t, compile(t, schemaOf(t, spec.KindOf(g.want)), "").Validate(body), g.name)
		}
	}
}
