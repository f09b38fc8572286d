//go:build integration

package test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/service/finance"
	"orderflow/internal/service/points"
	"orderflow/internal/service/warehouse"
	"orderflow/test/rig"
)

// singleFile is a life whose steps have only one legal order.
func singleFile(o *rig.Order, random *rand.Rand) {
	ship := rig.Step{Action: "ship", PackageID: "P1", Items: o.Steps[0].Items}
	refund := rig.Step{Action: "refund", RefundID: "R1", Amount: new(1 + random.Int64N(*o.Steps[0].PayAmount))}
	whole := rig.Step{Action: "refund", RefundID: "R1", Amount: o.Steps[0].PayAmount}
	lives := [][]rig.Step{
		{}, {{Action: "cancel"}}, {{Action: "close"}}, {{Action: "pay"}}, {{Action: "pay"}, refund},
		{{Action: "pay"}, ship}, {{Action: "pay"}, ship, {Action: "receive"}},
		{{Action: "pay"}, ship, whole}, {{Action: "pay"}, ship, {Action: "receive"}, whole},
	}
	for _, step := range lives[random.IntN(len(lives))] {
		o.Then(step)
	}
}

// javaLine writes a step for Sender.java, in one of the ways that real senders do.
func javaLine(step rig.Step, id string, random *rand.Rand) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	major := func(minor int64) string { return fmt.Sprintf(pick(`%d.%02d`, `"%d.%02d"`), minor/100, minor%100) }
	fields := []string{`"eventId":"` + id + `"`, pick(`"time":1798869600123`, `"time":"2027-01-02T14:00:00+08:00"`, `"time":"2027-01-02 14:00:00"`)}
	add := func(name, value string) { fields = append(fields, `"`+name+`":`+value) }
	if form := pick(step.OrderID, `"`+step.OrderID+`"`, "in the key only"); form != "in the key only" {
		add("orderId", form)
	}
	if items, _ := json.Marshal(step.Items); step.Action == "create" {
		add("userId", `"`+step.UserID+`"`)
		add("payAmount", major(*step.PayAmount))
		add("items", string(items))
	}
	if step.Action == "refund" {
		add(pick("amount", "refundAmount"), major(*step.Amount))
	}
	if random.IntN(10) == 0 {
		add("remark", `"`+strings.Repeat("long enough to be compressed ", 200)+`"`)
	}
	tag := rig.EventTypes[step.Action]
	word := strings.TrimPrefix(tag, "Order")
	return fmt.Sprintf("%s\t%s\t%s\t{%s}\n", pick("ZLIB", "LZ4", "ZSTD"), pick(tag, "order-"+strings.ToLower(word), strings.ToUpper(word)), step.OrderID, strings.Join(fields, ","))
}

func TestShuffledAndDoubledJavaMessagesGiveTheSameTotalsAsTheAPI(t *testing.T) {
	t.Parallel()
	stack := rig.SharedStack(t)
	ours := rig.Running(t, stack, nil)
	shop := ours.Shop()
	shop.Send(shop.Plan(1000, singleFile))
	shop.Check()

	random := rand.New(rand.NewPCG(5, 5))
	var lines []string
	for _, o := range shop.Orders {
		for i, step := range o.Steps {
			for range 2 {
				lines = append(lines, fmt.Sprint(random.IntN(16), "\t", javaLine(step, o.EventIDs[i], random)))
			}
		}
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	theirs := rig.Running(t, stack, rig.Settings{"plain_form.enabled": "true", "plain_form.amount_unit": "major"})
	java := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-Duser.home="+t.TempDir(), "-cp", stack.ClassPath(),
		"testdata/Sender.java", stack.NameServerAddr, theirs.DB.Layout().Topic())
	java.Stdin = strings.NewReader(strings.Join(lines, ""))
	output, err := java.CombinedOutput()
	require.NoError(t, err, string(output))

	mirror := theirs.Shop()
	mirror.Orders = shop.Orders
	// A step that was overtaken takes effect late, so only the totals must agree.
	mirror.AwaitHandled(theirs.Services...)
	rig.Eventually(t, theirs.Drained)
	require.NoError(t, mirror.VerifyTotals())
	for _, o := range shop.Orders {
		path := "/api/orders/" + o.ID() + "/fulfilment"
		require.Equal(t, mustGet[warehouse.Fulfilment](ours, path).Status, mustGet[warehouse.Fulfilment](theirs, path).Status)
	}
	assert.GreaterOrEqual(t, theirs.Stats("finance").Duplicates, int64(shop.Events()))
	assert.Zero(t, theirs.Stats("finance").DeadLetters)
	assert.Equal(t, mustGet[finance.Ledger](ours, "/api/ledger"), mustGet[finance.Ledger](theirs, "/api/ledger"))
}

var readsMinor = rig.Settings{"plain_form.enabled": "true", "plain_form.amount_unit": "minor"}

func plain(tag, body string) event.Message {
	return event.Message{ID: uuid.NewString(), Tag: tag, Key: "O10001", Body: []byte(body)}
}

func TestPlainMessagesAreDeadLettersUntilTheSettingIsOn(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, nil)
	d.Publish(plain("OrderCreated", `{"eventId":"evt_1","userId":10001,"payAmount":19900,"mobile":"13800000000","to":{"buyerPhone":"1"},"channel":"app"}`))
	rig.Eventually(t, d.Drained)
	assert.Contains(t, d.MustCtl("parked", "list"), "plain_form.enabled")

	require.NoError(t, d.Of("warehouse")[0].Stop(rig.Patience))
	maps.Copy(d.Settings, readsMinor)
	d.StartConsumer("warehouse")
	assert.Equal(t, 1, rig.Report[caseReport](d, "parked", "retry", "--all").Done)
	body := string(receiver.Await(1, anyCall)[0].Body)
	assert.Contains(t, body, `"data":{"channel":"app","currency":"CNY",`+
		`"order":{"status":"created","items":[],"unshipped":[],"refunded":0,"metadata":{},"events":{}},"orderId":"O10001","payAmount":19900,"userId":"10001"}`)
	assert.Zero(t, d.Stats("warehouse").DeadLetters)
}

func TestPlainEventsWaitUntilAllowedAndPartsAreNotDuplicates(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), rig.Settings{"plain_form.enabled": "true", "plain_form.amount_unit": "minor", "alerts.after": "1ms"})
	d.Publish(plain("REFUNDED", `{"eventId":1,"amount":1000}`), plain("REFUNDED", `{"eventId":2,"amount":1000}`), plain("REFUNDED", `{"eventId":2,"amount":1000}`))
	assert.Contains(t, d.AwaitHold("points", "O10001", inbox.Early, 2).Hold.Cause, "OrderRefunded is not allowed yet")
	assert.Contains(t, d.MustCtl("status"), "orders-early")

	d.Publish(
		plain("OrderCreated", `{"userId":"U","payAmount":19900}`), plain("PAID", `{"payAmount":1}`), plain("order-paid", `{}`), plain("PAID", `{"eventId":"other"}`),
		plain("SHIPPED", `{"items":[{"sku":"A","quantity":1}]}`), plain("REFUNDED", `{"eventId":2,"amount":7}`),
		plain("refund", `{"amount":500}`), plain("refund", `{"amount":500}`), plain("refund", `{"refundId":"R","amount":1.5}`),
	)
	rig.Eventually(t, d.Drained)
	assert.EqualValues(t, 199-25, mustGet[points.Account](d, "/api/users/U/points").Balance)
	letters := d.MustCtl("parked", "list", "--service", "points")
	assert.Empty(t, d.Record("points", "O10001").Waiting)
	assert.Contains(t, letters, "payAmount differs")
	assert.Contains(t, letters, "but other content")
	assert.Contains(t, letters, "to tell whether it is a duplicate")
	assert.Contains(t, letters, "plain_form.amount_unit is minor")
}

func TestBackfilledOrdersSendNothingAndGoOnInEitherForm(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"plain_form.enabled": "true", "plain_form.amount_unit": "minor", "services.notification.enabled": "true"})
	d.Publish(plain("OrderShipped", `{"packageId":"P1"}`))
	d.AwaitHold("warehouse", "O10001", inbox.Early, 1)
	file := "\ufeff" + `{"action":"create","orderId":"O10001","userId":"用户","payAmount":100,"items":[{"sku":"A","quantity":1}]}` + "\r\n\r\n" +
		`{"action":"pay","orderId":"O10001"}` + "\r\n" + `{"action":"pay","orderId":"O2"}` + "\r\n" + `{"action":"pay"` + "\r\n"
	for _, summary := range []string{"2 accepted, 0 already there, 2 failed", "0 accepted, 2 already there, 2 failed"} {
		send := d.Command("orderctl", "send", "--backfill", "--url", d.Client().URL)
		send.Stdin = strings.NewReader(file)
		output, err := send.CombinedOutput()
		require.Error(t, err)
		assert.Regexp(t, "^line 4: there is no such order\nline 5: invalid JSON.*\n"+summary, string(output))
	}
	// The same package once more, now through the API, and then a new step.
	mustPost(d, "/api/orders/O10001/ship", `{"packageId":"P1"}`)
	mustPost(d, "/api/orders/O10001/receive?wait=delivered", "")
	rig.Eventually(t, d.Drained)
	d.AwaitHandled("warehouse", 5)

	var called, told []string
	for _, call := range receiver.Calls() {
		called = append(called, call.Type)
	}
	for _, m := range mustGet[inbox.Page](d, "/api/users/用户/messages").Messages {
		told = append(told, string(m.Type))
	}
	assert.Equal(t, []string{"OrderShipped", "OrderReceived"}, called)
	assert.Equal(t, []string{"OrderReceived", "OrderShipped"}, told)
}
