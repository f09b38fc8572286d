package order

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"orderflow/internal/event"
)

// accessor reads, compares and clears one field of an event.
type accessor interface {
	// read sets the field from JSON that is not null.
	read(from *jsontext.Decoder, into *event.Event) error
	// isMissing reports whether e has no value for the field. A 0 or a false is a value.
	isMissing(e *event.Event) bool
	equal(a, b *event.Event) bool
	clear(e *event.Event)
}

// scalar is the accessor of a field that holds one value.
type scalar[T comparable] struct {
	at func(*event.Event) *T
	// zeroIsValue is set for numbers and flags. Empty text, in contrast, stands for none.
	zeroIsValue bool
}

// asIs is for a field that the JSON library reads as it is.
func asIs[T comparable](at func(*event.Event) *T) accessor { return scalar[T]{at: at} }

func text(at func(*event.Event) *string) accessor {
	return asIs(func(e *event.Event) *event.Text { return (*event.Text)(at(e)) })
}

func amount(at func(*event.Event) *int64) accessor {
	return scalar[event.Amount]{at: func(e *event.Event) *event.Amount { return (*event.Amount)(at(e)) }, zeroIsValue: true}
}

func flag(at func(*event.Event) *bool) accessor {
	return scalar[event.Flag]{at: func(e *event.Event) *event.Flag { return (*event.Flag)(at(e)) }, zeroIsValue: true}
}

func (s scalar[T]) read(from *jsontext.Decoder, into *event.Event) error {
	return json.UnmarshalDecode(from, s.at(into))
}

func (s scalar[T]) isMissing(e *event.Event) bool {
	var zero T
	return !s.zeroIsValue && *s.at(e) == zero
}

func (s scalar[T]) equal(a, b *event.Event) bool { return *s.at(a) == *s.at(b) }

func (s scalar[T]) clear(e *event.Event) {
	var zero T
	*s.at(e) = zero
}

// itemList is the accessor of the items.
type itemList struct{}

func (itemList) read(from *jsontext.Decoder, into *event.Event) error {
	var lines []struct {
		SKU      event.Text     `json:"sku"`
		Quantity event.Quantity `json:"quantity"`
		Metadata event.Metadata `json:"metadata"`
	}
	if err := json.UnmarshalDecode(from, &lines); err != nil {
		return err
	}
	into.Data.Items = make([]event.Item, len(lines))
	for i, line := range lines {
		into.Data.Items[i] = event.Item{SKU: string(line.SKU), Quantity: int64(line.Quantity), Metadata: line.Metadata}
	}
	return nil
}

func (itemList) isMissing(e *event.Event) bool { return e.Data.Items == nil }

// equal compares the goods, whatever the lines' order and metadata.
func (itemList) equal(a, b *event.Event) bool {
	return sameGoods(event.Counts(a.Data.Items), event.Counts(b.Data.Items))
}

func (itemList) clear(e *event.Event) { e.Data.Items = nil }

// returnedList is the accessor of the returned goods, which are written like items.
type returnedList struct{}

func (returnedList) read(from *jsontext.Decoder, into *event.Event) error {
	var lines event.Event
	err := itemList{}.read(from, &lines)
	into.Data.Returned = append([]event.Count{}, event.Counts(lines.Data.Items)...) // empty, but not missing
	return err
}

func (returnedList) isMissing(e *event.Event) bool { return e.Data.Returned == nil }
func (returnedList) equal(a, b *event.Event) bool  { return sameGoods(a.Data.Returned, b.Data.Returned) }
func (returnedList) clear(e *event.Event)          { e.Data.Returned = nil }

func sameGoods(these, those []event.Count) bool {
	return len(event.Subtract(these, those)) == 0 && len(event.Subtract(those, these)) == 0
}
