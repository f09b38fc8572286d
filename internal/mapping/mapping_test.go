package mapping_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/simplifiedchinese"

	"orderflow/internal/event"
	"orderflow/internal/mapping"
	"orderflow/internal/order"
)

type fields = map[string]string

func major(entries ...mapping.Entry) mapping.Settings {
	return mapping.Settings{AmountUnit: "major", Currency: "CNY", Charset: "utf-8", Messages: entries}
}

func mapperOf(t testing.TB, s mapping.Settings) *mapping.Mapper {
	m, err := mapping.New(s, []string{"OrderViewed"})
	require.NoError(t, err)
	return m
}

func message(tag, body string) event.Message {
	return event.Message{ID: "M1", Topic: "shop", Tag: tag, Key: "K", Body: []byte(body), Stored: 1}
}

// describe returns each offer's command in JSON or, for a rejected one, its order and the cause.
func describe(t *testing.T, r mapping.Result) string {
	var all []string
	for _, offer := range r.Offers {
		if offer.Report == nil {
			all = append(all, offer.OrderID+": "+offer.Cause)
			continue
		}
		command, err := offer.Report.CommandFor(&order.State{PayAmount: 19900})
		if err != nil {
			all = append(all, offer.OrderID+": "+err.Error())
			continue
		}
		text, err := command.JSON()
		require.NoError(t, err)
		all = append(all, string(text))
	}
	return strings.Join(all, "\n")
}

func TestBuiltInNamesAreReadInAnySpelling(t *testing.T) {
	const created = `{"action":"create","orderId":"K","userId":"1790000000000000001","payAmount":19900,"currency":"CNY"`
	const user = `"userId":1790000000000000001`
	m := mapperOf(t, major())
	for _, c := range []struct{ tag, body, want string }{
		{"OrderCreated", `{` + user + `,"payAmount":199.00,"paymentId":null,"amount":""}`, created + `}`},
		{"ORDER_CREATED", "\ufeff" + `{"USER-ID":"1790000000000000001","pay_amount":"1.99E2"}` + "\r\n", created + `}`},
		{"", `{"eventType":"create",` + user + `,"payAmount":199.0000,"mobile":"138****0000","items":[],"tags":[]}`, created + `}`},
		{
			"created", `{` + user + `,"payAmount":199,"mobile":13800000000,"items":[{"skuId":7,"quantity":"2","price":1}]}`,
			created + `,"items":[{"sku":"7","quantity":2}],"phone":"13800000000"}`,
		},
		{"OrderPaid", `{"orderId":"O","items":[1],"time":"2027-01-02 14:00:00"}`, `{"action":"pay","orderId":"O"}`},
		{"OrderPaid", `{"timestamp":1798869600123}`, `{"action":"pay","orderId":"K","occurredAt":"2027-01-02T06:00:00.123Z"}`},
		{"OrderShipped", `{"remark":"门口","version":2}`, `{"action":"ship","orderId":"K","packageId":"all"}`},
		{"ORDER_CANCELED", `{"reason":3}`, `{"action":"cancel","orderId":"K","reason":"3"}`},
		{"OrderClosed", `{"reason":"` + strings.Repeat("x", 1001) + `"}`, `{"action":"close","orderId":"K"}`},
		{"OrderRefunded", `{"orderId":7,"userId":8,"payAmount":199,"note":"all"}`, `{"action":"refund","orderId":"7","refundId":"all"}`},
		{"OrderRefunded", `{"refundId":"R","refundAmount":10,"amount":199}`, `{"action":"refund","orderId":"K","refundId":"R","amount":1000}`},
		{"OrderViewed", `not even JSON`, ``},
	} {
		assert.Equal(t, c.want, describe(t, m.Map(message(c.tag, c.body))), c.body)
	}
}

func TestADefaultNeverFillsAGapThatAnUnreadFieldCould(t *testing.T) {
	m := mapperOf(t, major())
	for _, c := range []struct{ tag, body, names string }{
		{"OrderRefunded", `{"refundId":"R","version":1,"refundFee":10.00}`, "unread field refundFee"},
		{"OrderRefunded", `{"refundId":"R","data":{"detail":{"sum":"10.00"}}}`, "unread field data.detail.sum"},
		{"OrderRefunded", `{"refundId":"R","ext":"{\"sum\":10}"}`, "unread field ext.sum"},
		{"OrderRefunded", `{"refundId":"R","quantity":1}`, "unread field quantity"},
		{"OrderRefunded", `{"refundId":"R","refundFee":null}`, "unread field refundFee"},
		{"OrderRefunded", `{"refundId":"R","refundAmount":null}`, "refundAmount has no value"},
		{"OrderRefunded", `{"refundId":"R","amount":""}`, "amount has no value"},
		{"OrderRefunded", `{"refundId":"R","payAmount":null}`, "payAmount has no value"},
		{"OrderRefunded", `{"refundId":"R","payAmount":10}`, "payAmount is not the order's"},
		{"OrderRefunded", `{"eventId":"e1","refundNo":"R","amount":10}`, "unread field refundNo"},
		{"OrderRefunded", `{"refundId":"R","amount":10,"goods":[{"id":1}]}`, "unread field goods"},
		{"OrderShipped", `{"packageId":"P","data":{"skuList":[]}}`, "unread field data.skuList"},
		{"OrderShipped", `{"packageId":"P","skuId":"A","num":1}`, "unread field skuId"},
		{"OrderShipped", `{"delivery_no":"D1"}`, "unread field delivery_no"},
		{"OrderCreated", `{"userId":1,"payAmount":2,"orderItems":[{}]}`, "unread field orderItems"},
		{"OrderCreated", `{"userId":1,"payAmount":2,"orderNo":"O"}`, "unread field orderNo"},
		{"OrderCreated", `{"userId":1,"payAmount":2,"items":[{"skuId":1,"num":2}]}`, "a line of items has no quantity"},
		{"OrderCreated", `{"userId":1,"user_id":2,"payAmount":2}`, "userId and user_id differ"},
		{"OrderPaid", `{"data":{"orderId":"O"}}`, "unread field data.orderId"},
		{"OrderAddressChanged", `{}`, `the tag "OrderAddressChanged"`},
	} {
		got := describe(t, m.Map(message(c.tag, c.body)))
		assert.Contains(t, got, c.names, c.body)
		assert.Contains(t, got, "plain_form.messages", c.body)
	}
}

func TestAnAmountIsNeverRounded(t *testing.T) {
	for _, c := range []struct{ unit, currency, amount, want string }{
		{"minor", "CNY", `1.99E+4`, `"payAmount":19900`},
		{"minor", "CNY", `199.00`, "amount_unit is minor"},
		{"minor", "CNY", `1.995E+2`, "amount_unit is minor"},
		{"minor", "CNY", `10000000000001`, "must be from 0"},
		{"major", "KWD", `"1.234"`, `"payAmount":1234`},
		{"major", "VND", `9999999999999`, `"payAmount":9999999999999`},
		{"major", "JPY", `1.5`, "more decimals than its currency"},
		{"major", "CNY", `0.30000000000000004`, "more decimals"},
		{"major", "CNY", `-1`, "must be from 0"},
		{"major", "CNY", `1e30`, "must be from 0"},
		{"major", "CNY", `"1,000"`, "must be a number"},
	} {
		s := major()
		s.AmountUnit, s.Currency = c.unit, c.currency
		assert.Contains(t, describe(t, mapperOf(t, s).Map(message("create", `{"userId":1,"payAmount":`+c.amount+`}`))), c.want, c)
	}
}

func TestARejectedMessageLiesWithTheOrderThatItNames(t *testing.T) {
	m := mapperOf(t, major())
	for _, c := range []struct{ key, body, want string }{
		{"evt-1", `{"orderId":"O","amount":"x"}`, "O"},
		{"O ", `{"amount":"x"}`, "O"},
		{"evt-1 O", `{"eventId":"evt-1","amount":"x"}`, "O"},
		{"", `{"payload":"{\"order_sn\":\"O\"}"}`, "O"},
		{"evt-1", `{"orderId":1879000000000000123,"amou`, "1879000000000000123"},
		{"evt-1", `{"orderId":"O","note":"` + "\xb0\xa1" + `"}`, "O"},
		{"evt-1 O", `{"amount":"x"}`, "O"},
		{"7c9e6679-7425-40de-944b-e07fc1f90ae7", `O`, "O"},
		{"evt-1", `{"orderIds":["O", 2]}`, "O 2"},
		{"", `[]`, ""},
	} {
		raw := message("OrderRefunded", c.body)
		raw.Key = c.key
		var ids []string
		for _, offer := range m.Map(raw).Offers {
			assert.Nil(t, offer.Report, c.body)
			ids = append(ids, offer.OrderID)
		}
		assert.Equal(t, strings.Split(c.want, " "), ids, c.body)
	}
}

func TestNoOrderOfAListGetsTheOthersFields(t *testing.T) {
	s := major(mapping.Entry{Action: "pay", Fields: fields{"orderId": "orders.#.no"}})
	s.Forward = []string{"shopId", "orders"}
	offers := mapperOf(t, s).Map(message("T", `{"shopId":8,"note":"x","orders":[{"no":1,"tel":"a"},{"no":2,"tel":"b"}]}`)).Offers
	require.Len(t, offers, 2)
	e := offers[1].Report.Command.Event
	assert.Equal(t, []event.Metadata{`{"shopId":8}`, ""}, []event.Metadata{e.Data.Metadata, e.Source.Unread})
}

var refundEntry = mapping.Entry{
	Topic: "shop", Tag: "ORDER_REFUND", When: &mapping.Condition{Path: "data.kind", Is: "PARTIAL"}, Action: "refund",
	Fields: fields{
		"orderid": "data.orderSn", "refundid": "data.refundNo", "amount": "data.refundFee", "reason": "data.why",
		"items": `data.lines.#.{"sku":skuId,"quantity":num}`,
	},
}

func TestAnEntrySaysWhatEachFieldMeans(t *testing.T) {
	s := major(
		refundEntry,
		mapping.Entry{Tag: "ORDER_REFUND", Action: "refund", Fields: fields{"orderId": "$key", "refundId": "$id"}},
		mapping.Entry{Tag: "TIMEOUT", Action: "close", IfAllowed: true, Fields: fields{"orderId": "$body"}},
		mapping.Entry{Tag: "PAID", Action: "pay", Fields: fields{
			"orderId": "payload.@fromstr.ids", "payAmount": "payload.@fromstr.total", "occurredAt": "at",
		}},
		mapping.Entry{Tag: "OrderAddressChanged", Action: "event", Fields: fields{"orderId": "id", "ref": "$id", "metadata": `{"to":address}`}},
		mapping.Entry{When: &mapping.Condition{Path: "status", Is: "9"}, Action: "ignore"},
	)
	s.TimeZone = "Asia/Shanghai"
	m := mapperOf(t, s)
	const partial = `{"data":{"kind":"PARTIAL","orderSn":1879000000000000123,"refundNo":"R"`
	const refund = `{"action":"refund","orderId":"1879000000000000123",`
	for _, c := range []struct{ tag, body, want string }{
		{"ORDER_REFUND", partial + `,"refundFee":"9.9","lines":[{"skuId":5,"num":1}]}}`, refund + `"items":[{"sku":"5","quantity":1}],"refundId":"R","amount":990}`},
		{"ORDER_REFUND", partial + `,"refundFee":10,"lines":null}}`, refund + `"refundId":"R","amount":1000}`},
		{
			"ORDER_REFUND", partial + `,"refundFee":10,"Lines":[{}]}}`,
			"1879000000000000123: items is missing, and the unread field Lines may be meant as it (plain_form.messages, entry 1)",
		},
		{"PAID", `{"payload":"{\"ids\":\"A\",\"version\":1}"}`, `{"action":"pay","orderId":"A"}`},
		{"PAID", `{"payload":"{\"ids\":\"A\",\"totalFee\":1}"}`, "A: payAmount is missing, and the unread field totalFee may be meant as it (plain_form.messages, entry 4)"},
		{"ORDER_REFUND", partial + `}}`, "1879000000000000123: amount is mapped to data.refundFee, which the message lacks (plain_form.messages, entry 1)"},
		{"ORDER_REFUND", partial + `,"refundFee":10`, "1879000000000000123: the body is not valid JSON"},
		{"ORDER_REFUND", `{"data":{"kind":"WHOLE","fee":1}}`, `{"action":"refund","orderId":"K","refundId":"M1"}`},
		{"TIMEOUT", "0012e3\n", `{"action":"close","orderId":"0012e3"}`},
		{"TIMEOUT", `["A",2]`, `{"action":"close","orderId":"A"}` + "\n" + `{"action":"close","orderId":"2"}`},
		{"TIMEOUT", `[]`, "K: orderId must give from 1 to 1000 orders (plain_form.messages, entry 3)"},
		{
			"PAID", `{"at":"2027-01-02 14:00:00","payload":"{\"ids\":[\"A\"],\"total\":199}"}`,
			`{"action":"pay","orderId":"A","payAmount":19900,"occurredAt":"2027-01-02T06:00:00.000Z"}`,
		},
		{"PAID", `{"payload":"{\"ids\":[\"A\"],\"total\":19"}`, "A: a string that the mapping reads as JSON is not valid JSON (plain_form.messages, entry 4)"},
		{
			"OrderAddressChanged", `{"id":"A","address":{"city":"杭州"}}`,
			`{"action":"event","orderId":"A","type":"OrderAddressChanged","ref":"M1","metadata":{"to":{"city":"杭州"}}}`,
		},
		{"OrderPaid", `{"status":9}`, ``},
		{"UNMAPPED", `O1`, `K: the tag "UNMAPPED" names no event that is known; add an entry for this message to plain_form.messages`},
		{"OrderPaid", `{"status":1}`, `{"action":"pay","orderId":"K"}`},
	} {
		assert.Equal(t, c.want, describe(t, m.Map(message(c.tag, c.body))), c.body)
	}

	elsewhere := message("ORDER_REFUND", partial+`,"refundFee":10}}`)
	elsewhere.Topic = "other"
	assert.Contains(t, describe(t, m.Map(elsewhere)), `"refundId":"M1"`)
	s.TimeZone = ""
	assert.Contains(t, describe(t, mapperOf(t, s).Map(message("PAID", `{"at":"2027-01-02 14:00:00","payload":"{\"ids\":1}"}`))), "set plain_form.time_zone")
}

func TestOnlyWhatIsListedIsForwarded(t *testing.T) {
	const flat = `{"userId":1,"payAmount":1,"shopId":1234567890123456789,"idCard":"secret","ext":"{\"mobile\":\"secret\"}",` +
		`"address":{"city":"杭州","phone-number":"secret"},"items":[{"sku":"A","quantity":1},{"sku":"B","quantity":1,"price":9.50}]}`
	const wrapped = `{"source":"app","data":{"kind":"PARTIAL","orderSn":1,"refundNo":"R","refundFee":1,"shopId":88,"tel":"secret"}}`
	for _, c := range []struct {
		tag, body         string
		forward           []string
		forwarded, unread string
	}{
		{"create", flat, []string{"shopId", "address.city", "items.price", "ext.mobile"},
			`{"shopId":1234567890123456789,"address":{"city":"杭州"},"items":[null,{"price":9.50}]}`,
			`{"idCard":"secret","ext":"{\"mobile\":\"secret\"}","address":{"phone-number":"secret"}}`},
		{"ORDER_REFUND", wrapped, nil, ``, `{"shopId":88,"tel":"secret","source":"app"}`},
		{"ORDER_REFUND", wrapped, []string{"shopId", "source"}, `{"shopId":88,"source":"app"}`, `{"tel":"secret"}`},
		{"ORDER_REFUND", wrapped, []string{"data.shopId"}, `{"shopId":88}`, `{"tel":"secret","source":"app"}`},
		{"ORDER_REFUND", wrapped, []string{"*"}, `{"shopId":88,"tel":"secret","source":"app"}`, ``},
	} {
		s := major(refundEntry)
		s.Forward = c.forward
		result := mapperOf(t, s).Map(message(c.tag, c.body))
		require.NotNil(t, result.Offers[0].Report, result.Offers[0].Cause)
		e := result.Offers[0].Report.Command.Event
		assert.EqualValues(t, c.forwarded, e.Data.Metadata, c.forward)
		assert.EqualValues(t, c.unread, e.Source.Unread, c.forward)
	}
}

func TestABodyThatCannotBeReadIsRejectedWithTheCause(t *testing.T) {
	const text = `{"userId":"张三","payAmount":1}`
	gbk, err := simplifiedchinese.GBK.NewEncoder().String(text)
	require.NoError(t, err)
	inGBK := major()
	inGBK.Charset = "GBK"
	assert.Contains(t, describe(t, mapperOf(t, inGBK).Map(message("create", gbk))), `"userId":"张三"`)
	assert.Contains(t, describe(t, mapperOf(t, inGBK).Map(message("create", `{"userId":"`+"\x81"+`"}`))), "is not GBK")

	m := mapperOf(t, major())
	for body, want := range map[string]string{
		gbk: "set plain_form.charset",
		"":  "the body is empty",
		`{"userId":1,"payAmount":1,"payAmount":2}`:        "not valid JSON",
		strings.Repeat("[", 65) + strings.Repeat("]", 65): "more than 64 levels",
		`"O1"`: "not a JSON object",
	} {
		assert.Contains(t, describe(t, m.Map(message("create", body))), want)
	}
	flawed := message("create", text)
	flawed.Flaw = "it is too large"
	assert.Equal(t, "K: it is too large", describe(t, m.Map(flawed)))
}

func TestAMistakeNamesItsEntry(t *testing.T) {
	pay := func(path string) mapping.Entry {
		return mapping.Entry{Tag: "T", Action: "pay", Fields: fields{"orderId": path}}
	}
	for want, e := range map[string]mapping.Entry{
		"action must be ignore or one of": {Tag: "T", Action: "paid"},
		"amount is not a field of pay":    {Tag: "T", Action: "pay", Fields: fields{"orderId": "id", "amount": "sum"}},
		"fields lacks packageId":          {Tag: "T", Action: "ship", Fields: fields{"orderId": "id"}},
		"fields lacks amount":             {Tag: "T", Action: "refund", Fields: fields{"orderId": "id", "refundId": "$id", "items": "lines"}},
		"fields lacks what is amended":    {Tag: "T", Action: "amend", Fields: fields{"orderId": "id", "amendId": "$id"}},
		"ignore takes no fields":          {Tag: "T", Action: "ignore", Fields: fields{"orderId": "id"}},
		"when.is must give":               {Tag: "T", Action: "ignore", When: &mapping.Condition{Path: "kind"}},
		"tag must be one tag":             {Tag: "A || B", Action: "ignore"},
		"is a name of Orderflow's event":  {Tag: "ORDER_PAID", Action: "event", Fields: fields{"orderId": "id", "ref": "$id"}},
		"since entry 1 fits all":          {Tag: "FIRST", Action: "ignore", When: &mapping.Condition{Path: "kind", Is: "1"}},
		"which has no $ in front":         pay("$.data.id"),
		"writes a[0] as a.0":              pay("ids[0]"),
		"not closed":                      pay(`lines.#.{"sku":id`),
		"has an empty step":               pay("data..id"),
		"has @fromString":                 pay("data.@fromString.id"),
	} {
		_, err := mapping.New(major(mapping.Entry{Tag: "FIRST", Action: "ignore"}, e), nil)
		require.ErrorContains(t, err, fmt.Sprintf("plain_form.messages, entry 2 (tag %s): ", e.Tag), want)
		assert.ErrorContains(t, err, want)
	}
}
