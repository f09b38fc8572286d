package notification

import (
	"embed"
	"strings"
	"text/template"

	"orderflow/internal/event"
)

//go:embed texts/*.tmpl
var shipped embed.FS

// Texts holds a template for each event.
type Texts struct {
	templates *template.Template
}

// LoadTexts returns the shipped texts.
func LoadTexts() (*Texts, error) {
	templates, err := template.ParseFS(shipped, "texts/en.tmpl")
	return &Texts{templates}, err
}

// fields are what a template can use. Amounts are in major units.
type fields struct {
	OrderID, UserID, Currency, Total, Refund, PackageID, Reason string
}

func (t *Texts) render(e event.Event) (string, error) {
	d := e.Data
	var text strings.Builder
	err := t.templates.ExecuteTemplate(&text, string(e.Type), &fields{
		OrderID: d.OrderID, UserID: d.UserID, Currency: d.Currency, PackageID: d.PackageID, Reason: d.Reason,
		Total: event.FormatAmount(d.PayAmount, d.Currency), Refund: event.FormatAmount(d.Amount, d.Currency),
	})
	return strings.TrimSpace(text.String()), err
}
