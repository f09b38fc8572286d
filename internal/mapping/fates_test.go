package mapping_test

import (
	"bufio"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"orderflow/internal/event"
	"orderflow/internal/mapping"
	"orderflow/internal/order"
)

// shop takes messages into orders in memory, and remembers each message's last fate.
type shop struct {
	mapper *mapping.Mapper
	orders map[string]*order.Order
	fates  map[string]order.Fate // by message id
	sent   int
}

func newShop(t *testing.T, s mapping.Settings) *shop {
	return &shop{mapper: mapperOf(t, s), orders: map[string]*order.Order{}, fates: map[string]order.Fate{}}
}

// send returns the new message's id.
func (s *shop) send(tag, key, body string) string {
	s.sent++
	m := event.Message{ID: fmt.Sprint("M", s.sent), Tag: tag, Key: key, Body: []byte(body), Stored: event.Time(s.sent)}
	s.deliver(m)
	return m.ID
}

func (s *shop) deliver(m event.Message) {
	offers := s.mapper.Map(m).Offers
	if len(offers) == 0 {
		s.fates[m.ID] = order.Ignored
	}
	for _, offer := range offers {
		if s.orders[offer.OrderID] == nil {
			s.orders[offer.OrderID] = &order.Order{ID: offer.OrderID}
		}
		for _, outcome := range s.orders[offer.OrderID].Take(offer, m.Stored, order.LimitedRoom) {
			s.fates[outcome.Offer.Message.ID] = outcome.Fate
		}
	}
}

// story returns an order's events, with the amount or the pieces of each part, and then what it holds.
func story(o *order.Order) string {
	var words []string
	for _, e := range o.Events() {
		word := strings.ToLower(strings.TrimPrefix(string(e.Type), "Order"))
		if e.Data.Amount != 0 {
			word += fmt.Sprint(":", e.Data.Amount)
		}
		if len(e.Data.Items) > 0 {
			word += fmt.Sprint("×", len(e.Data.Items))
		}
		words = append(words, word)
	}
	for _, offer := range o.Held {
		words = append(words, strings.ToUpper(string(offer.Fate())))
	}
	return strings.Join(words, " ")
}

// springStories sends messages as rocketmq-spring 2.2.3 wrote them, with made-up values.
func springStories(t *testing.T, s mapping.Settings) map[string]string {
	file, err := os.Open("testdata/spring-messages.jsonl")
	require.NoError(t, err)
	defer file.Close()
	shop := newShop(t, s)
	for lines := bufio.NewScanner(file); lines.Scan(); {
		line := gjson.Parse(lines.Text())
		shop.send(line.Get("tag").Str, line.Get("keys").Str, line.Get("body").Str)
	}
	require.Len(t, shop.fates, 68)
	stories := map[string]string{}
	for id, o := range shop.orders {
		stories[id] = story(o)
	}
	return stories
}

var unmappedStories = map[string]string{
	"1879000000000000123": "created×1 paid", "J10": "created×1 paid",
	"J02": "created×1", "J03": "created×1", "J04": "created×1", "J05": "created×1", "J06": "created×1", "J07": "created×1", "J12": "created×1",
	"J08": "REJECTED", "J09": "REJECTED", "J23": "REJECTED", "J24": "created REJECTED",
	"J13": "created×2 paid REJECTED", "J14": "created×2 paid REJECTED", "J29": "created×2 paid REJECTED",
	"J15": "created×2 paid REJECTED REJECTED", "J19": "created×2 paid REJECTED REJECTED",
	"J32": "created×2 paid REJECTED REJECTED", "J33": "created×2 paid REJECTED REJECTED",
	"J16": "REJECTED WAITING", "J22": "created WAITING WAITING",
	"J17": "created closed overpaid:19900", "J18": "created×2 paid shipped×2 REJECTED", "J20": "created cancelled",
	"J21": "created×2 paid refunded:9950×1", "J25": "created×2 paid REJECTED", "J30": "created×2 paid refunded:1000",
	"J26": "created×150", "J27": "created", "J28": "created", "J31": "created",
}

func TestSpringMessagesTakeEffectOrAreHeld(t *testing.T) {
	assert.Equal(t, unmappedStories, springStories(t, major()))
}

func TestWithAMappingEveryLegalLifeOfTheSpringMessagesCompletes(t *testing.T) {
	when := func(path, is string) *mapping.Condition {
		return &mapping.Condition{Path: path, Is: mapping.Literal(is)}
	}
	lines := func(list, quantity string) string { return list + `.#.{"sku":skuId,"quantity":` + quantity + `}` }
	create := func(orderID, items string) mapping.Entry {
		return mapping.Entry{Tag: "OrderCreated", When: when("orderId", orderID), Action: "create", Fields: fields{
			"orderId": "orderId", "userId": "userId", "payAmount": "payAmount", "items": items,
		}}
	}
	refund := func(c *mapping.Condition, f fields) mapping.Entry {
		return mapping.Entry{Tag: "OrderRefunded", When: c, Action: "refund", Fields: f}
	}
	got := springStories(t, major(
		mapping.Entry{When: when("eventType", "ORDER_CREATED"), Action: "create", Fields: fields{
			"orderId": "data.orderId", "userId": "data.userId", "payAmount": "data.payAmount", "items": lines("data.items", "quantity"),
		}},
		mapping.Entry{When: when("eventType", "ORDER_PAID"), Action: "pay", Fields: fields{"orderId": "data.orderId"}},
		refund(when("eventType", "ORDER_REFUNDED"), fields{"orderId": "data.orderId", "refundId": "data.refundId", "amount": "data.refundAmount"}),
		mapping.Entry{When: when("memberId", "7"), Action: "create", Fields: fields{"orderId": "orderNo", "userId": "memberId", "payAmount": "totalAmount"}},
		create("J16", lines("orderItems", "quantity")), create("J23", lines("items", "num")),
		refund(when("orderId", "J14"), fields{"orderId": "orderId", "refundId": "refundNo", "amount": "refundFee"}),
		refund(when("refundNo", "RF1"), fields{"orderId": "orderId", "refundId": "refundNo", "amount": "refundAmount"}),
		refund(when("orderId", "J29"), fields{"orderId": "orderId", "refundId": "refundId"}),
		mapping.Entry{Tag: "OrderShipped", When: when("orderId", "J15"), Action: "ship", Fields: fields{
			"orderId": "orderId", "packageId": "deliveryNo", "items": lines("skuList", "num"),
		}},
		mapping.Entry{Tag: "OrderAddressChanged", Action: "event", Fields: fields{"orderId": "orderId", "ref": "$id", "metadata": "address"}},
		mapping.Entry{Tag: "ORDER_DELIVERED", Action: "ship", Fields: fields{"orderId": "orderId", "packageId": "$key"}},
		mapping.Entry{Tag: "ORDER_COMPLETED", Action: "receive", Fields: fields{"orderId": "$key"}},
	))
	want := maps.Clone(unmappedStories) // in which one order is underpaid, and one cancelled after its payment
	maps.Copy(want, map[string]string{
		"J08": "created×1", "J09": "created", "J23": "created×1", "J24": "created paid", "J16": "created×1 paid",
		"J13": "created×2 paid refunded:1000", "J14": "created×2 paid refunded:1000", "J29": "created×2 paid refunded:19900",
		"J32": "created×2 paid refunded:1000", "J33": "created×2 paid refunded:1000", "J15": "created×2 paid shipped×1 shipped×1",
		"J18": "created×2 paid addresschanged shipped×2", "J19": "created×2 paid shipped×2 received",
	})
	assert.Equal(t, want, got)
}

var timeouts = mapping.Entry{Tag: "timeout", Action: "close", IfAllowed: true, Fields: fields{"orderId": "$key", "occurredAt": "time"}}

func TestEachReportMeetsTheFateThatItsOrderGivesIt(t *testing.T) {
	const (
		create, pay, shipAll = `create {"userId":1,"payAmount":199,"items":[{"sku":"A","quantity":2}]}`, `pay {}`, `ship {}`
		oneA                 = `"items":[{"sku":"A","quantity":1}]`
		early, late          = `"time":"2027-01-02T05:00:00Z"`, `"time":"2027-01-02T07:00:00Z"`
		timeout              = `timeout {"time":"2027-01-02T06:00:00Z"}`
	)
	for _, c := range []struct {
		messages    []string
		want, cause string
	}{
		{[]string{`receive {}`, `close {}`, shipAll, pay, create}, "created×1 paid shipped×1 received REJECTED", "cannot close this order"},
		{[]string{create, shipAll}, "created×1 WAITING", "cannot ship"},
		{[]string{create, `cancel {}`, shipAll}, "created×1 cancelled REJECTED", "status is cancelled"},
		{[]string{create, `refund {"refundId":1,"amount":200}`, pay}, "created×1 paid REJECTED", "only 19900 is left"},
		{[]string{create, `refund {}`, `refund {"refundId":1,"amount":9}`, pay}, "created×1 paid refunded:900 refunded:19000", ""},
		{[]string{create, pay, `refund {}`, `receive {}`, shipAll}, "created×1 paid refunded:19900 shipped×1 received", ""},
		{[]string{create, pay, `refund {"refundId":1,"amount":9,` + oneA + `}`, `ship {"packageId":1,` + oneA + `}`, `ship {"packageId":2,` + oneA + `}`,
			`ship {"packageId":3,` + oneA + `}`}, "created×1 paid refunded:900×1 shipped×1 shipped×1 REJECTED", `1 more of "A"`},
		{[]string{create, pay, `refund {"refundId":1,"amount":9,"items":[{"sku":"A","quantity":2}]}`}, "created×1 paid REJECTED", "lists the whole order"},

		{[]string{create, `create {"userId":1,"payAmount":199.0}`, `pay {"paymentId":1}`, pay, `pay {"payAmount":199}`}, "created×1 paid", ""},
		{[]string{create, `create {"userId":2,"payAmount":199}`}, "created×1 REJECTED", "different userId"},
		{[]string{create, pay, `refund {"refundId":1,"amount":1}`, `refund {"refundId":1,"amount":2}`}, "created×1 paid refunded:100 REJECTED", "different amount"},
		{[]string{create, pay, `refund {"eventId":1,"amount":1}`, `refund {"eventId":2,"amount":1}`, `refund {"eventId":2,"amount":1}`}, "created×1 paid refunded:100 refunded:100", ""},
		{[]string{create, `refund {"amount":1}`, `refund {"amount":1}`, pay}, "created×1 paid refunded:100 REJECTED", "to tell whether it is a duplicate"},
		{[]string{create, `pay {"currency":"USD"}`}, "created×1 REJECTED", "currency differs"},
		{[]string{`pay {"payAmount":1500}`, `create {"userId":1,"payAmount":1500,"currency":"JPY"}`}, "created paid", ""},

		{[]string{create, `pay {"paymentId":1}`, `pay {"paymentId":2,"payAmount":5}`, `pay {"paymentId":2}`}, "created×1 paid overpaid:500", ""},
		{[]string{create, pay, `pay {"paymentId":2}`}, "created×1 paid", ""},
		{[]string{create, `pay {"amount":1}`}, "created×1 WAITING", "payAmount is 100"},
		{[]string{create, `pay {"paymentId":1,"amount":0}`, `refund {"paymentId":1}`}, "created×1 paid refunded:19900", ""},
		{
			[]string{create, `pay {"paymentId":1}`, `refund {"refundId":1,"paymentId":2}`, `pay {"paymentId":2,"amount":10}`, `refund {"refundId":1,"paymentId":2}`},
			"created×1 paid overpaid:1000 overpaymentreturned:1000", "",
		},
		{[]string{`create {"userId":1,"payAmount":1,"payOnDelivery":true}`, timeout, shipAll}, "created shipped", ""},
		{[]string{create, `cancel {}`, pay, pay, `pay {"paymentId":1}`}, "created×1 cancelled overpaid:19900", ""},
		{[]string{create, pay, timeout}, "created×1 paid", ""},
		{[]string{create, timeout, timeout, shipAll, `pay {` + early + `}`}, "created×1 closed paid shipped×1", ""},
		{[]string{create, timeout, `pay {` + late + `}`, `pay {` + early + `}`}, "created×1 closed overpaid:19900", ""},
	} {
		s := newShop(t, major(timeouts))
		for _, m := range c.messages {
			tag, body, _ := strings.Cut(m, " ")
			s.send(tag, "O", body)
		}
		o := s.orders["O"]
		require.Equal(t, c.want, story(o), c.messages)
		for _, held := range o.Held {
			assert.Contains(t, held.Cause, c.cause)
		}
	}
}

func TestANewMappingDoesNotApplyAnOldRefundAgain(t *testing.T) {
	s := newShop(t, major())
	s.send("create", "O", `{"userId":1,"payAmount":199}`)
	s.send("pay", "O", `{}`)
	withEventID := event.Message{ID: "A", Tag: "refund", Key: "O", Body: []byte(`{"eventId":"e1","amount":1,"no":"R1"}`)}
	without := event.Message{ID: "B", Tag: "refund", Key: "O", Body: []byte(`{"amount":2,"no":"R2"}`)}
	s.deliver(withEventID)
	s.deliver(without)

	s.mapper = mapperOf(t, major(mapping.Entry{Action: "refund", Fields: fields{"orderId": "$key", "refundId": "no", "amount": "amount"}}))
	withEventID.ID = "sent again"
	s.deliver(withEventID)
	s.deliver(without)
	without.ID = "sent again"
	s.deliver(without)
	assert.Equal(t, "created paid refunded:100 refunded:200", story(s.orders["O"]))

	// With this mapping the user says that each message is a refund of its own.
	s.mapper = mapperOf(t, major(mapping.Entry{Action: "refund", Fields: fields{"orderId": "$key", "refundId": "$id", "amount": "amount"}}))
	s.deliver(without)
	assert.Equal(t, "created paid refunded:100 refunded:200 refunded:200", story(s.orders["O"]))
}

func TestAnOrderHoldsOnlySoMuchAndItsCreationStillRuns(t *testing.T) {
	s := newShop(t, major())
	for i := range order.MaxHeld + 1 {
		s.send("refund", "O", fmt.Sprintf(`{"refundId":%d,"amount":1}`, i))
	}
	assert.Equal(t, order.Overflowed, s.fates[fmt.Sprint("M", s.sent)])
	s.send("create", "O", `{"userId":1,"payAmount":199}`)
	s.send("pay", "O", `{}`)
	assert.Empty(t, s.orders["O"].Held)
	assert.EqualValues(t, 100*order.MaxHeld, s.orders["O"].State.Refunded)
}

// meant is what the sender of a made-up message means by it.
type meant struct {
	tag, orderID, ref, user string
	amount                  int64 // in minor units
}

// body spells the message with the built-in names.
func (m meant) body() string {
	money := fmt.Sprintf("%d.%02d", m.amount/100, m.amount%100)
	fields := map[string]string{
		"create": fmt.Sprintf(`"userId":%q,"payAmount":%s`, m.user, money),
		"pay":    fmt.Sprintf(`"paymentId":%q,"payAmount":%s`, m.ref, money),
		"ship":   fmt.Sprintf(`"packageId":%q`, m.ref),
		"refund": fmt.Sprintf(`"refundId":%q,"amount":%q`, m.ref, money),
	}[m.tag]
	return "{" + strings.TrimSuffix(fmt.Sprintf(`"orderId":%q,%s`, m.orderID, fields), ",") + "}"
}

// write sometimes spells it under other names, or not as JSON.
func (m meant) write(random *rand.Rand) string {
	body := m.body()
	switch random.IntN(12) {
	case 0:
		return body[:random.IntN(len(body))]
	case 1:
		return `{"data":` + body + `}`
	case 2:
		return strings.NewReplacer(`"amount"`, `"refundFee"`, `"packageId"`, `"deliveryNo"`).Replace(body)
	case 3:
		return strings.NewReplacer(`"refundId"`, `"refundNo"`, `"orderId"`, `"orderSn"`).Replace(body)
	default:
		return body
	}
}

// matches reports whether an event is what the sender meant.
func (m meant) matches(e event.Event) bool {
	d := e.Data
	switch m.tag {
	case "create":
		return e.Type == event.OrderCreated && d.UserID == m.user && d.PayAmount == m.amount
	case "pay":
		return d.PaymentID == m.ref && (e.Type == event.OrderPaid && d.PayAmount == m.amount || e.Type == event.OrderOverpaid && d.Amount == m.amount)
	case "ship":
		return d.PackageID == m.ref
	case "refund":
		return d.RefundID == m.ref && d.Amount == m.amount
	default:
		return e.Type == map[string]event.Type{"receive": event.OrderReceived, "cancel": event.OrderCancelled, "timeout": event.OrderClosed}[m.tag]
	}
}

func TestEveryMessageEndsAsAnEventADuplicateAnIgnoreOrAHeldCommand(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(13, 13)), map[order.Fate]int{}
	tags := []string{"create", "create", "pay", "pay", "pay", "ship", "ship", "receive", "refund", "refund", "refund", "cancel", "timeout", "OrderViewed"}
	s, sent := newShop(t, major(timeouts)), map[string]meant{}
	for range 20_000 {
		m := meant{
			tag: tags[random.IntN(len(tags))], orderID: fmt.Sprint("O", random.IntN(1500)), ref: fmt.Sprint(random.IntN(2)),
			user: []string{"U", "U", "U", "V"}[random.IntN(4)], amount: []int64{19900, 19900, 19900, 1050}[random.IntN(4)],
		}
		sent[s.send(m.tag, m.orderID, m.write(random))] = m
	}

	held, made := map[string]order.Offer{}, map[string]int{}
	for _, o := range s.orders {
		for _, offer := range o.Held {
			held[offer.Message.ID] = offer
		}
	}
	for id, m := range sent {
		fate, o := s.fates[id], s.orders[m.orderID]
		seen[fate]++
		offer, isHeld := held[id]
		require.Equal(t, fate == order.Waiting || fate == order.Rejected, isHeld, "%+v is %s", m, fate)
		switch fate {
		case order.Accepted:
			made[m.orderID]++
			require.True(t, slices.ContainsFunc(o.Events(), m.matches), "%+v made none of %s", m, story(o))
		case order.Duplicate:
			twinIsHeld := slices.ContainsFunc(o.Held, func(f order.Offer) bool { return f.Message.Tag == m.tag && sent[f.Message.ID].body() == m.body() })
			twinWasIgnored := m.tag == "timeout"
			require.True(t, slices.ContainsFunc(o.Events(), m.matches) || twinIsHeld || twinWasIgnored, "%+v repeats nothing in %s", m, story(o))
		case order.Ignored:
			require.Contains(t, []string{"timeout", "OrderViewed"}, m.tag)
		default:
			require.Equal(t, fate, offer.Fate())
			require.NotEmpty(t, offer.Cause)
		}
	}
	for id, o := range s.orders {
		require.Len(t, o.History, made[id], "each event has one message")
	}
	assert.Len(t, seen, 5, seen)
}
