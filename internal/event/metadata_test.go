package event_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
)

func TestMetadataKeepsItsValuesAndIsMeasuredInItsShortestForm(t *testing.T) {
	nested := func(levels int) string {
		return `{"a":` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + `}`
	}
	largest := `{"a":"` + strings.Repeat("x", event.MaxMetadataSize-8) + `"}`
	brackets := `{"a":"` + strings.Repeat("[", 100) + `"}`
	for text, want := range map[string]string{
		"{ \"z\": 9223372036854775809,\n \"a\": [1.10, 1E400, \"\\u4e0a\\u0000\"] }": `{"z":9223372036854775809,"a":[1.10,1E400,"上\u0000"]}`,
		strings.ReplaceAll(largest, "x", `\u0078`):                                   largest,
		nested(event.MaxMetadataDepth):                                               nested(event.MaxMetadataDepth),
		brackets:                                                                     brackets,
		`null`:                                                                       "", `[ ]`: "",
	} {
		var m event.Metadata
		require.NoError(t, json.Unmarshal([]byte(text), &m))
		assert.Equal(t, want, string(m))
	}
	for text, want := range map[string]string{
		strings.Replace(largest, "x", "xx", 1): "larger than 16384 bytes",
		nested(event.MaxMetadataDepth + 1):     "more than 32 levels",
		`[1]`:                                  "must be a JSON object", `"{}"`: "must be a JSON object",
	} {
		assert.ErrorContains(t, json.Unmarshal([]byte(text), new(event.Metadata)), want)
	}
}

func TestOmitReachesEveryMetadataObject(t *testing.T) {
	const metadata = `{"id":9223372036854775809,"to":{"city":"上海","tel":"1"},"gifts":[{"tel":"2"}],"a.b":1}`
	body := strings.ReplaceAll(`{"data":{"metadata":M,"items":[{"sku":"id","metadata":M}]},"id":"e"}`, "M", metadata)
	order := event.Snapshot{
		Metadata: metadata, Items: []event.Item{{Metadata: metadata}}, Events: map[event.Type]event.OwnEvent{"Order.Moved": {Metadata: metadata}},
	}
	for paths, want := range map[string]string{
		"other":             metadata,
		"id to gifts":       `{"a.b":1}`,
		"to.tel a.b gifts":  `{"id":9223372036854775809,"to":{"city":"上海"}}`,
		"metadata.id *.tel": `{"to":{"city":"上海"},"gifts":[{}],"a.b":1}`,
		"*":                 `{}`,
	} {
		got, err := event.ForWebhook([]byte(body), event.Call{Order: order, Omit: event.Omit(strings.Fields(paths))})
		require.NoError(t, err)
		assert.Equal(t, 5, strings.Count(string(got), `"metadata":`+want), "%s: %s", paths, got)
		assert.Contains(t, string(got), `"id":"e"`)
	}
	assert.Equal(t, `{"data":{"items":[{"sku":"id"}]},"id":"e"}`, string(event.WithoutMetadata([]byte(body))))
}
