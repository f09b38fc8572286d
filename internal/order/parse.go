package order

import (
	"cmp"
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"orderflow/internal/event"
)

var (
	strict       = json.RejectUnknownMembers(true)
	orderIDField = placeOf("orderId")
)

// Parse reads and checks a command in JSON. The action and order id are those
// that the URL names, or empty.
func Parse(text []byte, action Action, orderID string) (Command, error) {
	c, err := decode(text, action, orderID)
	if err != nil {
		return Command{}, err
	}
	err = c.finish()
	return c, err
}

func decode(text []byte, action Action, orderID string) (Command, error) {
	if len(text) > MaxCommandSize {
		return Command{}, ErrTooLarge
	}
	var c Command
	if err := json.Unmarshal(text, (*request)(&c), strict); err != nil {
		return Command{}, explain(err)
	}
	err := c.address(action, orderID)
	return c, err
}

// finish checks a decoded command, and brings it into its one form.
func (c *Command) finish() error {
	d := &c.Event.Data
	d.Currency = strings.ToUpper(d.Currency)
	if err := c.check(); err != nil {
		return err
	}
	c.Event.Type = c.eventType()
	if len(d.Items) > 1 {
		d.Items = event.MergeItems(d.Items)
		return event.CheckCounts("items", event.Counts(d.Items))
	}
	return nil
}

// address gives c the action and order id of its URL.
func (c *Command) address(action Action, orderID string) error {
	written := Action(strings.ToLower(string(c.Action)))
	if action != "" && written != "" && written != action {
		return fieldError("action", "differs from the URL")
	}
	c.Action = cmp.Or(action, written)
	if orderID == "" {
		return nil
	}
	if c.OrderID() != "" && c.OrderID() != orderID {
		return fieldError("orderId", "differs from the URL")
	}
	c.Event.Data.OrderID = orderID
	c.Given.add(orderIDField)
	return nil
}

func explain(err error) error {
	explained := event.Explain(err)
	if field, ok := errors.AsType[*event.FieldError](explained); ok && errors.Is(err, json.ErrUnknownName) {
		field.Problem += useMetadata
	}
	return explained
}

// request is a command as shops write it.
type request Command

func (r *request) UnmarshalJSONFrom(from *jsontext.Decoder) error {
	start, err := from.ReadToken()
	if err != nil {
		return err
	}
	// PHP writes an empty object as [], and other languages write no object as null.
	if start.Kind() == 'n' {
		return nil
	}
	if start.Kind() == '{' {
		for err == nil && from.PeekKind() != '}' {
			err = r.readMember(from)
		}
	} else if start.Kind() != '[' || from.PeekKind() != ']' {
		return &json.SemanticError{GoType: reflect.TypeFor[request]()}
	}
	if err == nil {
		_, err = from.ReadToken()
	}
	return err
}

func (r *request) readMember(from *jsontext.Decoder) error {
	token, err := from.ReadToken()
	if err != nil {
		return err
	}
	name := token.String()
	if name == "action" {
		return json.UnmarshalDecode(from, &r.Action)
	}
	place := placeOf(name)
	if place < 0 {
		return &json.SemanticError{JSONPointer: from.StackPointer(), Err: json.ErrUnknownName}
	}
	if from.PeekKind() == 'n' {
		r.null.add(place)
		return from.SkipValue()
	}
	value := fields[place].value
	err = value.read(from, &r.Event)
	if value.isMissing(&r.Event) {
		r.null.add(place)
	} else {
		r.Given.add(place)
	}
	return err
}
