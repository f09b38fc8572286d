//go:build bench

package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/naming"
	"orderflow/test/rig"
)

const (
	shopQueues  = 16
	shopMapping = `
- tag: TRADE_NEW
  action: create
  fields: {orderId: data.orderSn, userId: data.memberId, payAmount: data.totalFee, phone: data.tel, items: 'data.lines.#.{"sku":skuId,"quantity":num}'}
- tag: TRADE_PAID
  action: pay
  fields: {orderId: data.orderSn}`
)

// shopMessage writes a step with the built-in names, or in an envelope that needs the mapping.
func shopMessage(step rig.Step, mapped bool) event.Message {
	id := uuid.NewString()
	tag, layout, line := "OrderCreated", `"orderId":%s,"userId":%q,"payAmount":%d.%02d,"phone":%q,"items":[%s]`, `{"sku":%q,"quantity":%d}`
	if mapped {
		tag, layout, line = "TRADE_NEW", `"data":{"orderSn":%s,"memberId":%q,"totalFee":%d.%02d,"tel":%q,"lines":[%s]}`, `{"skuId":%q,"num":%d}`
	}
	var fields string
	switch {
	case step.Action == "create":
		var lines []string
		for _, item := range step.Items {
			lines = append(lines, fmt.Sprintf(line, item.SKU, item.Quantity))
		}
		fields = fmt.Sprintf(layout, step.OrderID, step.UserID, *step.PayAmount/100, *step.PayAmount%100, step.Phone, strings.Join(lines, ","))
	case mapped:
		tag, fields = "TRADE_PAID", `"data":{"orderSn":`+step.OrderID+`}`
	default:
		tag, fields = "OrderPaid", `"orderId":`+step.OrderID
	}
	return event.Message{ID: id, Tag: tag, Key: step.OrderID, Body: fmt.Appendf(nil, `{"eventId":%q,"shopId":88,%s}`, id, fields)}
}

// drainRate puts orders on a shop's topic while the producer is frozen, and times them from its thaw to the last effect.
func drainRate(t *testing.T, orders int, mapped bool) float64 {
	d := rig.Plan(t, rig.SharedStack(t), only(compared, rig.Settings{
		"plain_form.enabled": "true", "plain_form.amount_unit": "major", "plain_form.messages": shopMapping,
	}))
	topic := d.Settings["env"] + "-shop"
	d.Settings["rocketmq.extra_topics"] = topic
	require.NoError(t, d.Admin.PutTopic(t.Context(), "broker-a", topic, shopQueues))
	rig.Eventually(t, func() error { return d.Admin.Check(t.Context(), []naming.Queue{{Topic: topic, Broker: "broker-a"}}) })
	d.SetUp()
	t.Cleanup(func() { _ = d.DB.FlushAll(context.WithoutCancel(t.Context())) })
	d.StartAll(1)
	shop, producer := d.Shop(), d.Of("")[0]
	shop.Users, shop.SKUs = 10_000, 1000

	drain := func(planned []*rig.Order) float64 {
		byQueue := make([][]event.Message, shopQueues)
		for step := range 2 {
			for i, o := range planned {
				byQueue[i%shopQueues] = append(byQueue[i%shopQueues], shopMessage(o.Steps[step], mapped))
				o.EventIDs = append(o.EventIDs, "") // the totals do not depend on them
			}
		}
		producer.Freeze()
		for id, messages := range byQueue {
			d.PublishTo(naming.Queue{Topic: topic, Broker: "broker-a", ID: id}, messages...)
		}
		start := time.Now()
		producer.Thaw()
		shop.AwaitHandled(compared...)
		return float64(2*len(planned)) / time.Since(start).Seconds()
	}
	drain(shop.Plan(orders/3, rig.Paid))
	rate := drain(shop.Plan(orders, rig.Paid))
	require.NoError(t, shop.VerifyTotals())
	return rate
}

// TestIntake compares a backlog of a shop's own messages with the same orders in bulk requests.
func TestIntake(t *testing.T) {
	const warmUps = 2
	all, drains := series{}, map[bool][]float64{}
	for range warmUps + *rounds {
		all.measure(t, oursBulk)
		orders := int(all[oursBulk][len(all[oursBulk])-1] * runTime.Seconds() / 2)
		for _, mapped := range []bool{false, true} {
			t.Run(fmt.Sprint("mapped=", mapped), func(t *testing.T) { drains[mapped] = append(drains[mapped], drainRate(t, orders, mapped)) })
		}
	}
	bulk := all[oursBulk][warmUps:]
	fmt.Printf("%-40s %s\n", "events a second in bulk requests", spread(bulk))
	for title, mapped := range map[string]bool{"from a backlog, by built-in names": false, "from a backlog, by a mapping": true} {
		rates := drains[mapped][warmUps:]
		fmt.Printf("%-40s %s  %.0f%%\n", title, spread(rates), 100*median(rates)/median(bulk))
	}
}
