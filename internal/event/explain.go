package event

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrBadJSON marks text that is not JSON at all.
var ErrBadJSON = errors.New("invalid JSON")

// Explain rewrites an error of the JSON library in the sender's terms: a
// *FieldError, or one that wraps ErrBadJSON.
func Explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%w at byte %d: %w", ErrBadJSON, syntax.ByteOffset, syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return fmt.Errorf("%w: %w", ErrBadJSON, err)
	}
	return &FieldError{Field: fieldPath(semantic.JSONPointer), Problem: problemOf(semantic)}
}

func problemOf(e *json.SemanticError) string {
	switch {
	case errors.Is(e.Err, json.ErrUnknownName):
		return "is not a known field"
	case errors.Is(e.Err, strconv.ErrRange):
		return "is too large"
	case e.GoType == reflect.TypeFor[Time]() && e.JSONKind != '"':
		return "must be a time as text, such as 2027-01-02T14:00:00+08:00"
	case e.Err != nil && !errors.Is(e.Err, strconv.ErrSyntax), e.GoType == nil:
		return fmt.Sprint(e.Err)
	}
	switch e.GoType.Kind() {
	case reflect.Int, reflect.Int64:
		return "must be a whole number, without quotes or a decimal point"
	case reflect.String:
		return "must be text"
	case reflect.Bool:
		return "must be true or false"
	case reflect.Slice:
		return "must be an array"
	default:
		return "must be a JSON object"
	}
}

// fieldPath writes /items/0/sku as items[0].sku.
func fieldPath(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the body"
	}
	var path strings.Builder
	for token := range pointer.Tokens() {
		if index, err := strconv.Atoi(token); err == nil {
			fmt.Fprintf(&path, "[%d]", index)
		} else {
			fmt.Fprintf(&path, ".%.*s", MaxIDLength, token)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}
