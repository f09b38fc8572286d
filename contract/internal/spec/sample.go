package spec

import (
	"math"
	"reflect"

	"github.com/go-json-experiment/json"

	"orderflow/internal/event"
)

// samples returns the bodies of two events: one with every field set, which
// shows what can be written, and one with none, which shows what always is.
func samples() (full, bare map[string]any, err error) {
	if full, err = sample(true); err != nil {
		return nil, nil, err
	}
	bare, err = sample(false)
	return full, bare, err
}

func sample(full bool) (body map[string]any, err error) {
	var e event.Event
	fill(reflect.ValueOf(&e).Elem(), full)
	m, err := event.Encode(e, "dev")
	if err == nil {
		err = json.Unmarshal(m.Body, &body)
	}
	return body, err
}

// fill gives every list one entry and, if full, every field a value.
func fill(v reflect.Value, full bool) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, full)
		}
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), full)
	case !full:
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), full)
	case v.Type() == reflect.TypeFor[event.Metadata]():
		v.SetString("{}")
	case kind == reflect.String:
		v.SetString("x")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(1)
	case v.CanUint():
		v.SetUint(1)
	case v.CanFloat():
		v.SetFloat(0.5)
	default: // left empty, the field would go undescribed
		panic("the contract's generator cannot make a sample of " + v.Type().String())
	}
}

func jsonType(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case bool:
		return "boolean"
	case float64:
		if value == math.Trunc(value) {
			return "integer"
		}
		return "number"
	default:
		return "string"
	}
}
