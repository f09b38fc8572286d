//go:build integration

package test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/event"
	"orderflow/internal/mq"
	"orderflow/internal/naming"
	"orderflow/internal/ops"
	"orderflow/internal/order"
	"orderflow/internal/service/finance"
	"orderflow/internal/store"
	"orderflow/test/rig"
)

// shopTopic creates a topic of the shop's own, and has the deployment read it.
func shopTopic(d *rig.Deployment, name string) string {
	topic := d.Settings["env"] + "-" + name
	require.NoError(d.T, d.Admin.PutTopic(d.T.Context(), "broker-a", topic, 2))
	rig.Eventually(d.T, func() error { return d.Admin.Check(d.T.Context(), []naming.Queue{firstQueue(topic)}) })
	d.Settings["rocketmq.extra_topics"] += " " + topic
	return topic
}

func firstQueue(topic string) naming.Queue { return naming.Queue{Topic: topic, Broker: "broker-a"} }

// awaitIntake waits until the intake has read everything.
func awaitIntake(d *rig.Deployment) (in *ops.IntakeStatus) {
	d.T.Helper()
	rig.Eventually(d.T, func() error {
		unread := rig.Report[ops.Status](d, "status")
		in = rig.Report[ops.Status](d, "status").Intake // its counts are read before its lag
		return rig.Expect(unread.BrokerError == "" && unread.Intake.Lag == 0, "the intake lags: %+v %s", unread.Intake, unread.BrokerError)
	})
	return in
}

func with(base, more rig.Settings) rig.Settings {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

func created(id string) event.Message {
	return plain("OrderCreated", fmt.Sprintf(`{"orderId":%q,"userId":"U","payAmount":19900}`, id))
}

func paid(id string) event.Message { return plain("OrderPaid", fmt.Sprintf(`{"orderId":%q}`, id)) }

const refundMapping = `[{tag: OrderRefunded, action: refund, fields: {orderId: orderId, refundId: refundNo, amount: refundFee}}]`

func TestRejectedCommandsAreKeptOnceAndRunAfterARetryWithAMapping(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), quick(readsMinor))
	const orders = 70
	var messages []event.Message
	for i := range orders {
		id := fmt.Sprint("O", i)
		body := fmt.Sprintf(`{"orderId":%q,"refundNo":"R1","refundFee":1000,"note":%q}`, id, strings.Repeat("private", i/69*order.MaxHeldBody+1))
		messages = append(messages, created(id), paid(id), plain("OrderRefunded", body))
	}
	d.Publish(messages...)
	d.Publish(messages[2]) // as the sender's client does when a reply is lost
	assert.EqualValues(t, orders, awaitIntake(d).DeadLetters)

	listed := rig.Report[caseReport](d, "parked", "list", "--cause", "refundFee")
	require.Equal(t, orders, listed.Matched)
	assert.Len(t, slices.CompactFunc(listed.Cases, func(a, b ops.Case) bool { return a.Cause == b.Cause }), 1)
	assert.Contains(t, d.MustCtl("status"), "dead-letters (intake): 70 rejected commands")
	trace := rig.Report[ops.Trace](d, "trace", "O1")
	assert.Contains(t, trace.Verdict, "was rejected, because amount is missing, and the unread field refundFee")
	assert.NotContains(t, d.MustCtl("trace", "O1", "--json"), "private")
	assert.Contains(t, d.MustCtl(strings.Fields(trace.Command)[1:]...), "private")
	console := d.StartConsole()
	assert.Contains(t, console.MustFetch("/parked"), "70 dead")
	assert.Contains(t, console.MustFetch("/order?id=O1"), "it would still be rejected")
	assert.Contains(t, d.MustCtl("parked", "retry", "O1"), "still rejected")

	assert.Equal(t, 1, rig.Report[caseReport](d, "parked", "skip", "O0", "--reason", "a test order").Done)
	assert.Contains(t, string(rig.Report[[]store.Action](d, "audit")[0].Body), "refundFee")
	d.Settings["plain_form.messages"] = refundMapping
	assert.Equal(t, orders-1, rig.Report[caseReport](d, "parked", "retry", "--all").Done)
	d.AwaitHandled("finance", 3*orders-1)
	assert.EqualValues(t, 19900*orders-1000*(orders-1), mustGet[finance.Ledger](d, "/api/ledger").Currencies["CNY"].Accounts["cash"].Balance)
	assert.Empty(t, rig.Report[ops.Status](d, "status").Alerts)
}

func TestAMessageThatNamesNoOrderIsKeptAndCanBeSkipped(t *testing.T) {
	t.Parallel()
	d, _ := withWebhook(t, readsMinor)
	nameless := plain("OrderPaid", `<paid/>`)
	nameless.Key = ""
	d.Publish(nameless)
	awaitIntake(d)
	cases := rig.Report[caseReport](d, "parked", "list").Cases
	require.Len(t, cases, 1)
	assert.Equal(t, "the body is not valid JSON", cases[0].Cause)
	assert.Equal(t, 1, rig.Report[caseReport](d, "parked", "skip", cases[0].LetterID, "--reason", "not ours").Done)
	d.MustCtl("replay", "--source", "broker", "--apply")
	assert.Zero(t, rig.Report[caseReport](d, "parked", "list").Matched, "a skip is for good")

	// Of a message's keys, the one that is an order's id counts.
	mustPost(d, "/api/orders", `{"orderId":"O1","userId":"U1","payAmount":1}`)
	nameless.Key = "U1 O1"
	nameless.ID = "another"
	d.Publish(nameless)
	awaitIntake(d)
	assert.Contains(t, rig.Report[ops.Trace](d, "trace", "O1").Verdict, "was rejected")
}

func TestCommandsWithoutRoomStayOnTheBrokerAndRunLater(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), quick(with(readsMinor, rig.Settings{"intake.max_held": "200"})))
	const orders, refunds = 2000, 300
	var early, creations []event.Message
	for i := range refunds {
		early = append(early, plain("OrderRefunded", fmt.Sprintf(`{"orderId":"O0","refundId":%d,"amount":1}`, i)))
	}
	for i := range orders {
		early, creations = append(early, paid(fmt.Sprint("O", i))), append(creations, created(fmt.Sprint("O", i)))
	}
	d.Publish(early...)
	in := awaitIntake(d)
	assert.EqualValues(t, 200, in.Early)
	assert.LessOrEqual(t, in.Overflow, int64(3), "a run of messages is one span")
	assert.Contains(t, d.MustCtl("status"), "intake-overflow")
	assert.Contains(t, d.MustCtl("parked", "list"), "no room")
	mustPost(d, "/api/orders?wait=delivered", `{"orderId":"other","userId":"U","payAmount":1}`)
	assert.False(t, rig.Report[ops.Trace](d, "trace", "other").Done, "one of its messages may be among those")
	_, err := d.Ctl("trace", fmt.Sprint("O", orders-1))
	require.ErrorContains(t, err, "unless its messages are among those")

	d.Publish(creations...)
	d.AwaitHandled("finance", 2*orders+refunds+1)
	assert.EqualValues(t, 19900*orders-refunds, mustGet[finance.Ledger](d, "/api/ledger").Currencies["CNY"].Accounts["cash"].Balance)
	rig.Eventually(t, func() error {
		alerts := rig.Report[ops.Status](d, "status").Alerts
		return rig.Expect(len(alerts) == 0, "%+v", alerts)
	})
	d.MustCtl("reconcile")
}

func TestOrdersFromTheShopsTopicHealAndAgeLikeAnyOther(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	d := rig.Running(t, rig.OwnStack(t), receiver.As("services.finance", quick(readsMinor)))
	require.NoError(t, d.Of("finance")[0].Stop(rig.Patience))
	d.Publish(
		plain("OrderPaid", `{"eventId":"java-2"}`), plain("OrderShipped", `{}`),
		plain("OrderCreated", `{"userId":"U","payAmount":19900,"channel":"app","address":{"receiverTel":"private"}}`),
	)
	d.AwaitHandled("points", 3)
	rig.Eventually(t, d.Published)
	o := mustGet[api.Order](d, "/api/orders/O10001")
	assert.EqualValues(t, []any{"shipped", `{"channel":"app"}`, `{"address":{"receiverTel":"private"}}`},
		[]any{string(o.Status), string(o.Metadata), string(o.Events[0].Unread)})
	assert.Equal(t, "O10001", rig.Report[ops.Trace](d, "trace", "java-2").OrderID)

	loseBrokerDisk(d)
	require.NoError(t, d.Of("finance")[0].Start(t.Context()))
	for _, call := range receiver.Await(3, anyCall) {
		assert.Contains(t, string(call.Body), `"channel":"app"`)
		assert.NotContains(t, string(call.Body), "private")
	}
	d.Publish(plain("OrderReceived", `{}`))
	d.AwaitHandled("finance", 4)
	assert.Equal(t, 1, rig.Report[ops.Reconciliation](d, "reconcile").Orders)

	shortenRetention(d)
	awaitTrimmed(d, "O10001")
	assert.Zero(t, copiesInRedis(d, "private"))
	assert.Zero(t, copiesInRedis(d, "is placed"), "the in-app messages are gone")
}

func TestTheTimerWaitsForAPaymentThatIsStillOnTheShopsTopic(t *testing.T) {
	t.Parallel()
	d := rig.Plan(t, rig.SharedStack(t), with(readsMinor, rig.Settings{"pay_by.grace": "1ms"}))
	topic := shopTopic(d, "trades")
	d.SetUp()
	// This producer runs the timer, but reads no topic.
	d.Settings["plain_form.enabled"] = "false"
	d.StartProducer().AwaitProblem("plain_form.enabled is off here")
	d.PublishTo(firstQueue(topic), paid("late"))
	now := d.DB.Time(t.Context()).Val()
	createDue(d, "late", now)
	createDue(d, "unpaid", now)
	for _, id := range []string{"overdue-1", "overdue-2"} { // the second shows that a whole pass has run
		createDue(d, id, now.Add(-time.Hour))
		awaitClosed(d, id)
	}
	rig.Eventually(t, func() error {
		return rig.Expect(d.DB.Time(t.Context()).Val().Sub(now) > 3*time.Second, "the timer would not act yet")
	})
	createDue(d, "overdue-3", now.Add(-time.Hour))
	awaitClosed(d, "overdue-3")
	assert.Equal(t, order.Created, mustGet[api.Order](d, "/api/orders/late").Status)

	d.Settings["plain_form.enabled"] = "true"
	d.StartProducer()
	awaitClosed(d, "unpaid")
	late := mustGet[api.Order](d, "/api/orders/late")
	assert.Equal(t, []any{order.Paid, 2}, []any{late.Status, late.Sequence})
}

func TestAMappingIsCheckedBeforeAnythingIsSetUp(t *testing.T) {
	t.Parallel()
	receiver := rig.NewReceiver(t)
	d := rig.Plan(t, rig.SharedStack(t), receiver.As("services.finance", rig.Settings{"plain_form.amount_unit": "minor"}))
	topic := shopTopic(d, "trades")
	d.PublishTo(firstQueue(topic), paid("O1"), paid("O2"), created("O1"), paid("O1"),
		plain("OrderRefunded", `{"orderId":"O1","refundNo":"R1","refundFee":1000,"by":{"name":"x"}}`))

	tags := rig.Report[ops.MappingReport](d, "mapping", "check", "--from", "1h").Tags
	require.Len(t, tags, 3)
	payments, refunds := tags[1], tags[2]
	assert.Equal(t, []int{3, 1, 1, 1}, []int{payments.Messages, payments.Accepted, payments.Duplicates, payments.Waiting})
	assert.Equal(t, []any{"O2", "the order has not been created"}, []any{payments.Causes[0].OrderID, payments.Causes[0].Text})
	assert.Equal(t, []any{1, []string{"by.name", "refundFee", "refundNo"}}, []any{refunds.Rejected, refunds.Unread})
	d.Settings["plain_form.messages"] = refundMapping
	assert.Contains(t, d.MustCtl("mapping", "check"), `example:  {"action":"refund","orderId":"O1","refundId":"R1","amount":1000}`)

	file := filepath.Join(t.TempDir(), "messages.jsonl")
	require.NoError(t, os.WriteFile(file, []byte("\ufeff"+`{"tag":"OrderPaid","keys":"O1","body":"{}"}`+"\r\n"+`{"tag":"OrderPaid","body":{"orderId":"O2"}}`+"\r\n"), 0o600))
	assert.Equal(t, 2, rig.Report[ops.MappingReport](d, "mapping", "check", "--file", file).Tags[0].Waiting)
	assert.Empty(t, (&dataSet{}).load(t, d.Settings["redis.url"]).Keys(t.Context(), "of:"+d.Settings["env"]+":*").Val())

	offset, err := d.Admin.GroupOffset(t.Context(), mq.ToolsGroup, firstQueue(topic))
	require.NoError(t, err)
	assert.Zero(t, offset)

	// What the topic had before the deployment came is backfill.
	maps.Copy(d.Settings, readsMinor)
	d.SetUp()
	d.StartAll(1)
	d.PublishTo(firstQueue(topic), plain("OrderShipped", `{"orderId":"O1"}`))
	d.AwaitHandled("finance", 4)
	require.Len(t, receiver.Calls(), 1)
	assert.Equal(t, 1, rig.Report[ops.MappingReport](d, "mapping", "check", "--file", file).Tags[0].Duplicates)
}

func TestAPlainFormCommandThatWaitsIsAnAlertAndCanBeSkipped(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, with(readsMinor, rig.Settings{"alerts.after": "1ms"}))
	d.Publish(created("O1"), plain("OrderShipped", `{"orderId":"O1"}`), plain("OrderReceived", `{"orderId":"O1"}`))
	awaitIntake(d)
	assert.Contains(t, d.MustCtl("status"), "orders-early (intake)")
	assert.Contains(t, d.Of("")[0].MustFetch("/metrics"), `orderflow_waiting_events{service="intake"} 2`)
	waiting := rig.Report[caseReport](d, "parked", "list", "--state", "early").Cases
	require.Len(t, waiting, 2)
	assert.Equal(t, 1, rig.Report[caseReport](d, "parked", "skip", waiting[1].LetterID, "--reason", "sent by mistake").Done)

	_, code, err := post(d, "/api/orders/O1/pay", "")
	require.NoError(t, err)
	assert.Equal(t, http.StatusAccepted, code)
	assert.Equal(t, "OrderShipped", receiver.Await(3, anyCall)[2].Type)
	d.MustCtl("replay", "--source", "broker", "--apply")
	assert.Len(t, mustGet[api.Order](d, "/api/orders/O1").Events, 3)
	d.AwaitHandled("warehouse", 3)
	assert.Equal(t, "Done, apart from 1 skip by an operator.", rig.Report[ops.Trace](d, "trace", "O1").Verdict)
}
