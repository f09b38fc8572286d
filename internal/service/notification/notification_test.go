package notification_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	step "orderflow/internal/order/ordertest"
	"orderflow/internal/service"
	"orderflow/internal/service/notification"
	"orderflow/internal/service/servicetest"
)

func run(t *testing.T, language string, life ...string) servicetest.Result {
	texts, err := notification.LoadTexts(language, nil)
	require.NoError(t, err)
	return servicetest.Run(t, notification.New(texts), life...)
}

func TestTheBuyerIsToldInEitherLanguage(t *testing.T) {
	for _, c := range []struct {
		life   []string
		en, zh string
	}{
		{[]string{step.CreateOnDelivery}, "Order O1 is placed: 10.00 CNY to pay on delivery.", "订单 O1 已提交，货到付款，应付 10.00 CNY。"},
		{[]string{step.Create, step.Reprice}, "Order O1 has been changed: 7.00 CNY to pay.", "订单 O1 已修改，应付 7.00 CNY。"},
		{[]string{step.Create, step.Pay, step.Refund(5)}, "0.05 CNY of order O1 is being refunded.", "订单 O1 的 0.05 CNY 正在退还。"},
		{
			[]string{step.CreateFree, step.Pay, step.RefundRest},
			"Items of order O1 have been cancelled or returned, with no money to refund.", "订单 O1 的商品已取消或退回，无需退款。",
		},
		{
			[]string{step.Create, step.Overpay},
			"We have received 4.00 CNY too much for order O1, and will return it.", "订单 O1 多收了 4.00 CNY，我们将退还给您。",
		},
		{
			[]string{step.Create, step.Overpay, step.ReturnSome},
			"1.00 CNY that you overpaid for order O1 is being returned.", "订单 O1 多付的 1.00 CNY 正在退还。",
		},
	} {
		assert.Equal(t, []service.Message{{UserID: "U", Text: c.en}}, run(t, "en", c.life...).Effects.Messages)
		assert.Equal(t, []service.Message{{UserID: "U", Text: c.zh}}, run(t, "zh", c.life...).Effects.Messages)
	}
	assert.Zero(t, run(t, "en", step.Create, step.OwnEvent).Effects)
}

func TestThePaymentsSMSIsSentWhateverCameBetween(t *testing.T) {
	const phone = "13800000000"
	for _, life := range [][]string{
		{step.Create, step.Reprice, step.OwnEvent, step.Pay},
		{step.CreateOnDelivery, step.ShipRest, step.Receive, step.Pay},
		{step.Create, step.Timer, step.PayInTime},
	} {
		result := run(t, "en", life...)
		assert.Equal(t, phone, result.Effects.Call["phone"], life)
		assert.NotContains(t, string(result.State), phone, life)
	}
	assert.NotContains(t, string(run(t, "en", step.Create, step.Timer).State), phone)
}
