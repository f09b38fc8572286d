package contract_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/contract"
	"orderflow/internal/api"
	"orderflow/internal/event"
	"orderflow/internal/order"
)

// document is the OpenAPI document, made to refuse fields that it does not name.
type document struct {
	*testing.T

	root object
}

func openAPI(t *testing.T) document {
	root := parse[object](t, contract.OpenAPI)
	walk(root, "", func(path string, o object) {
		if ref, _ := o["$ref"].(string); strings.HasPrefix(ref, "#/components/schemas/") && !strings.HasSuffix(path, "allOf[]") {
			o["unevaluatedProperties"] = false
		}
	})
	return document{t, root}
}

// find returns the object at a path of names, or nil, and its JSON pointer. It
// follows references.
func (d document) find(names ...string) (found object, pointer jsontext.Pointer) {
	found = d.root
	for _, name := range names {
		found, _ = found[name].(object)
		pointer = pointer.AppendToken(name)
		if ref, ok := found["$ref"].(string); ok {
			found, pointer = d.find(strings.Split(ref, "/")[1:]...)
		}
	}
	return found, pointer
}

// validate checks a value against the schema of the media type at a path of names.
func (d document) validate(value any, names ...string) error {
	media, pointer := d.find(names...)
	require.NotNil(d, media, "%v is not documented", names)
	return compile(d.T, d.root, string(pointer)+"/schema").Validate(value)
}

func TestExamplesFitTheirSchemas(t *testing.T) {
	d := openAPI(t)
	var check func(o object, names []string)
	check = func(o object, names []string) {
		if example, ok := o["example"]; ok {
			assert.NoError(t, d.validate(example, names...), names)
		}
		for name, member := range o {
			if member, ok := member.(object); ok {
				check(member, append(names, name))
			}
		}
	}
	check(d.root, nil)
}

func TestNamesAndLimitsAreThoseOfTheCode(t *testing.T) {
	d := openAPI(t)
	for _, c := range []struct {
		schema, keyword string
		want            any
	}{
		{"IdInput", "maxLength", event.MaxIDLength},
		{"Amount", "maximum", event.MaxAmount},
		{"Quantity", "maximum", event.MaxQuantity},
		{"Reason", "maxLength", event.MaxReasonLength},
		{"ItemsInput", "maxItems", event.MaxItems},
		{"Metadata", "x-max-json-bytes", event.MaxMetadataSize},
		{"Metadata", "x-max-depth", event.MaxMetadataDepth},
		{"EventType", "examples", event.Types},
		{"EventType", "pattern", event.OwnTypePattern},
	} {
		schema, _ := d.find("components", "schemas", c.schema)
		assert.JSONEq(t, string(marshal(t, c.want)), string(marshal(t, schema[c.keyword])), c.schema)
	}
	list, _ := d.find("paths", "/api/commands", "post", "requestBody", "content", "application/json", "schema")
	assert.EqualValues(t, api.MaxCommands, list["maxItems"])
}

func TestEachCommandHasTheFieldsOfTheCode(t *testing.T) {
	d := openAPI(t)
	for _, action := range order.Actions {
		schema, _ := d.find("paths", api.CommandPath(action), "post", "requestBody", "content", "application/json", "schema")
		require.NotNil(t, schema, "%s is not documented", action)
		required, optional := order.Fields(action)
		properties, _ := schema["properties"].(object)
		assert.ElementsMatch(t, slices.Concat(required, optional, []string{"action"}), slices.Collect(maps.Keys(properties)), action)
		if action != order.Create { // the URL names the order
			required = required[1:]
		}
		assert.ElementsMatch(t, required, schema["required"], action)
	}
}

// These replies need a broker or a rare field, so the handler's test lacks them.
func TestDeliveriesAndEveryEventsDataFitTheirSchemas(t *testing.T) {
	d := openAPI(t)
	receipt := api.Receipt{Status: order.Paid, Downstream: api.Delivered, Tag: event.OrderPaid, Deliveries: []api.Delivery{{Tag: event.OrderPaid}}}
	assert.NoError(t, d.validate(parse[object](t, marshal(t, receipt)), "components", "responses", "Accepted", "content", "application/json"))
	for name, e := range goldenEvents() {
		reply := api.Order{Data: e.Data, Status: order.Paid, Events: []api.Event{{Type: e.Type, Time: e.Time, Data: e.Data}}}
		assert.NoError(t, d.validate(parse[object](t, marshal(t, reply)),
			"paths", "/api/orders/{id}", "get", "responses", "200", "content", "application/json"), name)
	}
}
