package notification

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"unicode/utf8"

	"orderflow/internal/event"
)

//go:embed texts/*.tmpl
var shipped embed.FS

// Texts holds a template for each event.
type Texts struct {
	byType map[event.Type]*template.Template
}

// LoadTexts returns a language's shipped texts, with those that the user's own
// file defines in their place. A text that comes out empty sends nothing.
func LoadTexts(language string, own []byte) (*Texts, error) {
	templates, err := template.ParseFS(shipped, "texts/"+language+".tmpl")
	if err != nil {
		return nil, fmt.Errorf("there are no texts in %q", language)
	}
	if !utf8.Valid(own) {
		return nil, errors.New("the file is not in UTF-8")
	}
	custom, err := template.New("").Parse(strings.ReplaceAll(string(own), "\r\n", "\n"))
	if err != nil {
		return nil, err
	}
	t := &Texts{map[event.Type]*template.Template{}}
	for _, each := range slices.Concat(templates.Templates(), custom.Templates()) {
		if name := event.Type(each.Name()); name.Known() {
			t.byType[name] = each
		} else if each != templates && each != custom {
			return nil, fmt.Errorf("%q is not one of the events %v", name, event.Types)
		}
	}
	if len(bytes.TrimSpace(own)) > 0 && len(custom.Templates()) < 2 {
		return nil, errors.New(`the file defines no text; write {{define "OrderPaid"}}...{{end}}`)
	}
	// A mistyped field should stop the start, not park orders.
	for _, name := range event.Types {
		for _, sample := range []event.Data{{}, {Amount: 1}, {PayOnDelivery: true}} {
			if _, err := t.render(event.Event{Type: name, Data: sample}); err != nil {
				return nil, err
			}
		}
	}
	return t, nil
}

// fields are what a template can use. Amounts are in major units.
type fields struct {
	OrderID, UserID, Currency, Total, PackageID, Reason string
	// Amount is that of a refund, an overpayment or its return. Refund is the same.
	Amount, Refund string
	// HasAmount is false for a refund that takes back goods alone.
	HasAmount, PayOnDelivery bool
}

func (t *Texts) render(e event.Event) (string, error) {
	d := &e.Data
	amount := event.FormatAmount(d.Amount, d.Currency)
	var text strings.Builder
	err := t.byType[e.Type].Execute(&text, &fields{
		OrderID: d.OrderID, UserID: d.UserID, Currency: d.Currency, PackageID: d.PackageID, Reason: d.Reason,
		Total: event.FormatAmount(d.PayAmount, d.Currency), Amount: amount, Refund: amount,
		HasAmount: d.Amount > 0, PayOnDelivery: d.PayOnDelivery,
	})
	return strings.TrimSpace(text.String()), err
}
