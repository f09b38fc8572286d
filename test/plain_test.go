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
	lines = append(lines, "0\tLZ4\tOrderPaid\tbomb\t"+strings.Repeat("x", 5<<20)+"\n")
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
	in := awaitIntake(theirs)
	assert.GreaterOrEqual(t, in.Duplicates, int64(shop.Events()))
	assert.Equal(t, int64(1), in.DeadLetters+in.Early+theirs.Stats("finance").DeadLetters)
	assert.Contains(t, theirs.MustCtl("trace", "bomb"), "the body is larger than 4194304 bytes once inflated")
}

var readsMinor = rig.Settings{"plain_form.enabled": "true", "plain_form.amount_unit": "minor", "plain_form.forward": "channel"}

func plain(tag, body string) event.Message {
	return event.Message{ID: uuid.NewString(), Tag: tag, Key: "O10001", Body: []byte(body)}
}

func TestPlainMessagesAreDeadLettersUntilTheSettingIsOn(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, nil)
	d.Publish(plain("OrderCreated", `{"eventId":"evt_1","userId":10001,"payAmount":19900,"mobile":"13800000000","to":{"buyerPhone":"1"},"channel":"app"}`))
	rig.Eventually(t, d.Drained)
	assert.Contains(t, d.MustCtl("parked", "list"), "plain_form.enabled")

	maps.Copy(d.Settings, readsMinor)
	producer := d.StartProducer()
	producer.AwaitProblem("orderctl setup")
	d.MustCtl("setup")
	rig.Eventually(t, producer.Readiness)
	assert.Equal(t, 1, rig.Report[caseReport](d, "parked", "retry", "--all").Done)
	body := string(receiver.Await(1, anyCall)[0].Body)
	assert.Contains(t, body, `"data":{"currency":"CNY","metadata":{"channel":"app"},`+
		`"order":{"status":"created","items":[],"unshipped":[],"refunded":0,"metadata":{"channel":"app"},"events":{}},"orderId":"O10001","payAmount":19900,"userId":"10001"}`)
	assert.Zero(t, d.Stats("warehouse").DeadLetters)
	assert.Zero(t, awaitIntake(d).Duplicates, "the intake begins where the services were")
}

func TestBackfilledOrdersSendNothingAndGoOnInEitherForm(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, with(readsMinor, rig.Settings{"services.notification.enabled": "true"}))
	d.Publish(plain("OrderShipped", `{"packageId":"P1"}`))
	awaitIntake(d)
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
	assert.True(t, mustPost(d, "/api/orders/O10001/ship", `{"packageId":"P1"}`).Duplicate)
	mustPost(d, "/api/orders/O10001/receive?wait=delivered", "")
	rig.Eventually(t, d.Drained)
	d.AwaitHandled("warehouse", 4)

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
