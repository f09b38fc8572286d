//go:build integration

package test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/redis/go-redis/v9"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/config"
	"orderflow/internal/devstack"
	"orderflow/internal/order"
	"orderflow/internal/pace"
	"orderflow/internal/service/points"
	"orderflow/internal/service/warehouse"
	"orderflow/internal/setup"
	"orderflow/internal/store"
	"orderflow/test/rig"
)

// agedData has orders of 300.00 for three pieces, each with a user and a SKU of its own name.
// Those named old-* have been trimmed, and earned a point for each 0.50. The file
// beside it tells their lives.
const agedData = "testdata/format-1-aged.json"

// leaves returns the numbers, texts and flags in a JSON value, by their paths.
func leaves(t *testing.T, text jsontext.Value) map[string]string {
	found, from := map[string]string{}, jsontext.NewDecoder(strings.NewReader(string(text)))
	for from.PeekKind() != 0 {
		token, err := from.ReadToken()
		require.NoError(t, err)
		within, length := from.StackIndex(from.StackDepth())
		isName := within == '{' && length%2 == 1
		if !isName && !strings.ContainsRune("{}[]", rune(token.Kind())) {
			value := token.String()
			found[string(from.StackPointer())] = value
		}
	}
	return found
}

// requireSameAnswers allows new fields, and the one change that the migration makes on purpose.
func requireSameAnswers(t *testing.T, d *rig.Deployment, answers map[string]jsontext.Value) {
	require.NotEmpty(t, answers)
	for path, before := range answers {
		want := leaves(t, before)
		if strings.HasSuffix(path, "-received/fulfilment") { // it was done, with stock reserved
			want["/status"] = string(warehouse.PartlyShipped)
		}
		assert.Subset(t, leaves(t, mustGet[jsontext.Value](d, path)), want, path)
	}
}

func TestMigratedOrdersReadAsBeforeAndGoOn(t *testing.T) {
	t.Parallel()
	set, receiver := readDataSet(t, agedData), rig.NewReceiver(t)
	// Without the sweep, events reach the services only as the earlier release wrote them.
	d := rig.Plan(t, rig.OwnStack(t), receiver.As("services.warehouse", rig.Settings{"outbox.sweep_interval": "1h", "pay_by.grace": "1ms"}))
	maps.Copy(d.Settings, released)
	maps.Copy(d.Settings, readsMinor)
	set.load(t, d.Settings["redis.url"])
	d.StartProducer().AwaitProblem("run `orderctl setup` to migrate")
	d.StartConsumer("points").AwaitProblem("run `orderctl setup` to migrate")
	d.SetUp()
	d.StartConsumers(1)
	d.AwaitReady()
	requireSameAnswers(t, d, set.Answers)

	step := func(id, action, body string) api.Receipt {
		receipt := mustPost(d, "/api/orders/"+id+"/"+action+"?wait=delivered", body)
		require.Equal(t, api.Delivered, receipt.Downstream, id)
		return receipt
	}
	requireStock := func(id string, reserved, shipped, restocked int64) {
		rig.Eventually(t, func() error {
			s := mustGet[warehouse.Stock](d, "/api/stock/"+id)
			return rig.Expect(s.Reserved == reserved && s.Shipped == shipped && s.Restocked == restocked, "the stock is %+v", s)
		})
	}
	balanceOf := func(id string) int64 { return mustGet[points.Account](d, "/api/users/"+id+"/points").Balance }
	lastOrderSent := func(id string) (sent paidCall) {
		calls := receiver.Await(1, func(c rig.Call) bool { return c.OrderID == id })
		require.NoError(t, json.Unmarshal(calls[len(calls)-1].Body, &sent))
		return sent
	}

	d.Publish(set.Messages...)
	d.Publish(plain("OrderPaid", `{"orderId":"early"}`), plain("OrderShipped", `{"orderId":"plain","packageId":"P1"}`))
	requireStock("unread", 3, 0, 0)
	requireStock("early", 0, 3, 0)
	requireStock("plain", 0, 3, 0)
	rig.Eventually(t, d.Drained)
	assert.Len(t, receiver.Calls(), 5, "what was handled before the migration is a duplicate")

	for age, price := range map[string]int64{"old-": 50, "new-": 100} {
		step(age+"unpaid", "amend", `{"amendId":"1","payAmount":20000}`)
		step(age+"unpaid", "pay", "")
		assert.Equal(t, 20000/price, balanceOf(age+"unpaid"), "the rule of its creation holds")

		assert.True(t, step(age+"paid", "pay", `{"paymentId":"first"}`).Duplicate)
		for _, name := range []string{"paid", "part", "received"} {
			step(age+name, "ship", `{"packageId":"rest"}`)
			requireStock(age+name, 0, 3, 0)
			sent := lastOrderSent(age + name).Data.Order
			assert.Equal(t, []rig.Item{{SKU: age + name, Quantity: 3}}, sent.Items)
			assert.Empty(t, sent.Unshipped)
		}
		assert.Equal(t, warehouse.Done, mustGet[warehouse.Fulfilment](d, "/api/orders/"+age+"received/fulfilment").Status)

		returned := `{"refundId":"R2","amount":%d,"items":[{"sku":%q,"quantity":1}],"restock":true}`
		step(age+"done", "refund", fmt.Sprintf(returned, 10000, age+"done"))
		requireStock(age+"done", 0, 3, 1)
		assert.Equal(t, 20000/price, balanceOf(age+"done"))
		step(age+"refunded", "refund", fmt.Sprintf(returned, 0, age+"refunded"))
		requireStock(age+"refunded", 0, 1, 1)
	}

	step("old-goes-on", "ship", `{"packageId":"P2","items":[{"sku":"old-goes-on","quantity":1}]}`)
	assert.Equal(t, []rig.Item{{SKU: "old-goes-on", Quantity: 1}}, lastOrderSent("old-goes-on").Data.Order.Unshipped)
	step("new-overdue", "pay", `{"occurredAt":"`+beforePayBy+`"}`)
	requireStock("new-overdue", 3, 0, 0)
	step("due", "amend", `{"amendId":"1","payBy":"`+pastPayBy+`"}`)
	awaitClosed(d, "due")
	step("yuan", "pay", "")
	d.MustCtl("reconcile")
}

// interruption cancels a context just after a number of writes.
type interruption struct {
	writesLeft int
	cancel     context.CancelFunc
}

func (*interruption) DialHook(next redis.DialHook) redis.DialHook          { return next }
func (*interruption) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (i *interruption) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		err := next(ctx, commands)
		if strings.HasPrefix(commands[0].Name(), "eval") {
			i.writesLeft--
		}
		if i.writesLeft == 0 {
			i.cancel()
		}
		return err
	}
}

// storedRecords returns the fields of every hash, less the bytes that tell when they were written.
func storedRecords(t *testing.T, conn *store.Conn) map[string]string {
	records := map[string]string{}
	for _, key := range conn.Keys(t.Context(), "*").Val() {
		for name, value := range conn.HGetAll(t.Context(), key).Val() { // empty for other types
			if value != "" && value[0] == store.Format {
				value = value[9:]
			}
			var o order.Order
			if strings.HasSuffix(key, ":orders") && store.Decode([]byte(value), &o) == nil && len(o.Held) > 0 {
				o.Held[0].Since = 0
				value = string(store.Encode(&o))
			}
			records[key+" "+name] = value
		}
	}
	return records
}

func ownRedis(t *testing.T) (url string) {
	server, address, err := devstack.NewRedis(t.Context(), rig.Dir(t))
	require.NoError(t, err)
	require.NoError(t, server.Start(t.Context()))
	t.Cleanup(server.Kill)
	return "redis://" + address
}

func agedConfig(t *testing.T) *config.Config {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	config.AddFlags(flags)
	require.NoError(t, flags.Parse([]string{"--plain_form.enabled=true", "--plain_form.amount_unit=minor"}))
	cfg, err := config.Load(flags)
	require.NoError(t, err)
	return cfg
}

func TestAnInterruptedMigrationEndsLikeAWholeOne(t *testing.T) {
	t.Parallel()
	set, cfg := readDataSet(t, agedData), agedConfig(t)
	whole, interrupted := set.load(t, ownRedis(t)), set.load(t, ownRedis(t))
	require.NoError(t, setup.Migrate(t.Context(), whole, nil, cfg))

	hook := &interruption{}
	interrupted.AddHook(hook)
	interruptions := 0
	for {
		ctx, cancel := context.WithCancel(t.Context())
		hook.writesLeft, hook.cancel = 11, cancel
		err := setup.Migrate(ctx, interrupted, nil, cfg)
		cancel()
		if err == nil {
			break
		}
		require.ErrorIs(t, err, context.Canceled)
		_, err = interrupted.Open(t.Context())
		require.ErrorContains(t, err, "orderctl setup", "no program may work on half-migrated data")
		interruptions++
		require.Less(t, interruptions, 20, "each run must go on where the last one stopped")
	}
	assert.Greater(t, interruptions, 3)
	assert.Equal(t, storedRecords(t, whole), storedRecords(t, interrupted))
}

func TestSetupDoesNotMigrateBesideARunningProgram(t *testing.T) {
	t.Parallel()
	set := readDataSet(t, agedData)
	d := rig.Plan(t, rig.SharedStack(t), rig.Settings{"env": released["env"], "redis.url": ownRedis(t)})
	conn := set.load(t, d.Settings["redis.url"])
	before := storedRecords(t, conn)
	db, err := conn.OpenOutdated(t.Context())
	require.NoError(t, err)
	go pace.Every(t.Context(), time.Second, func() { _ = db.ReportProcess(t.Context(), store.Process{Instance: "left-running"}) })

	_, err = d.Ctl("setup")
	require.ErrorContains(t, err, "stop every producer and consumer (1 are running, such as left-running)")
	assert.Subset(t, storedRecords(t, conn), before)
}

func TestADamagedRecordDoesNotStopAMigration(t *testing.T) {
	t.Parallel()
	set := readDataSet(t, agedData)
	d := rig.Plan(t, rig.OwnStack(t), with(released, readsMinor))
	conn := set.load(t, d.Settings["redis.url"])
	db, err := conn.OpenOutdated(t.Context())
	require.NoError(t, err)
	orders := db.ShardOf("new-paid").Orders()
	damaged := db.HGet(t.Context(), orders, "new-paid").Val()[:20]
	require.NoError(t, db.HSet(t.Context(), orders, "new-paid", damaged).Err())

	d.SetUp()
	assert.Equal(t, damaged, db.HGet(t.Context(), orders, "new-paid").Val(), "it is kept for an operator to mend")
	d.StartProducer()
	d.AwaitReady()
	_, code, _ := post(d, "/api/orders/new-paid/ship", `{"packageId":"P1"}`)
	assert.GreaterOrEqual(t, code, http.StatusInternalServerError)
	mustPost(d, "/api/orders/new-part/ship", `{"packageId":"P2"}`)
}
