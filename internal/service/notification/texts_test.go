package notification_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/service"
	"orderflow/internal/service/notification"
)

func messages(t *testing.T, language, own string, eventType event.Type) []service.Message {
	texts, err := notification.LoadTexts(language, []byte(own))
	require.NoError(t, err)
	out, err := notification.New(texts).Handle(nil, event.Event{
		Type: eventType, Data: event.Data{OrderID: "{{.UserID}}", UserID: "U", PayAmount: 19900, Currency: "CNY"},
	})
	require.NoError(t, err)
	return out.Messages
}

func TestOwnTextsReplaceOnlyWhatTheyDefine(t *testing.T) {
	own := "{{define \"OrderPaid\"}}\r\nMerci,\r\n{{.Total}}\r\n{{end}}\r\n{{define \"OrderClosed\"}}{{end}}"
	assert.Equal(t, []service.Message{{UserID: "U", Text: "Merci,\n199.00"}}, messages(t, "zh", own, event.OrderPaid))
	assert.Equal(t, "订单 {{.UserID}} 已取消。", messages(t, "zh", own, event.OrderCancelled)[0].Text)
	assert.Empty(t, messages(t, "zh", own, event.OrderClosed))
}

func TestABadFileIsRefusedAtTheStart(t *testing.T) {
	for own, want := range map[string]string{
		`{{define "OrderPayed"}}x{{end}}`:         `"OrderPayed" is not one of the events`,
		`{{define "OrderPaid"}}{{.Sum}}{{end}}`:   "Sum",
		"{{define \"OrderPaid\"}}\xb6\xa9{{end}}": "not in UTF-8",
		"Thank you!": "defines no text",
	} {
		_, err := notification.LoadTexts("en", []byte(own))
		assert.ErrorContains(t, err, want)
	}
}
