//go:build integration

package test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/ops"
	"orderflow/test/rig"
)

// springData writes a step as testdata/spring/orderflow.yaml maps it.
func springData(step rig.Step) (tag, data string) {
	var lines []string
	for _, item := range step.Items {
		lines = append(lines, fmt.Sprintf(`{"skuId":%q,"num":%d,"title":"龙井茶"}`, item.SKU, item.Quantity))
	}
	goods := `"lines":[` + strings.Join(lines, ",") + `]`
	major := func(minor *int64) string { return fmt.Sprintf("%d.%02d", *minor/100, *minor%100) }
	switch step.Action {
	case "create":
		tag, data = "TRADE_NEW", fmt.Sprintf(`"memberId":%q,"totalFee":%s,"receiver":{"tel":%q},%s`, step.UserID, major(step.PayAmount), step.Phone, goods)
	case "ship":
		tag, data = "DELIVERY", fmt.Sprintf(`"no":%q,%s`, step.PackageID, goods)
	case "refund":
		tag, data = "AFTER_SALE", fmt.Sprintf(`"no":%q,"refundFee":%s`, step.RefundID, major(step.Amount))
	case "close":
		tag, data = "TRADE_TIMEOUT", `"at":"2027-01-02 14:30:00"`
	default:
		tag, data = "TRADE_STATUS", fmt.Sprintf(`"status":%d,"at":"2027-01-02 14:00:00"`, map[string]int{"pay": 20, "receive": 40, "cancel": 90}[step.Action])
	}
	return tag, fmt.Sprintf(`{"orderSn":%s,"shopId":88,%s}`, step.OrderID, data)
}

// springLines returns each step twice, in any order and on any of the topics. A paid
// order gets the shop's timeout too, and a refund whose transaction is rolled back.
func springLines(orders []*rig.Order, topics []string, random *rand.Rand) (lines []string) {
	add := func(mode, tag, data string) {
		lines = append(lines, fmt.Sprintf("%s\t%s:%s\t%s\n", mode, topics[random.IntN(len(topics))], tag, data))
	}
	for _, o := range orders {
		for _, step := range o.Steps {
			tag, data := springData(step)
			add("sync", tag, data)
			add([]string{"sync", "commit"}[random.IntN(2)], tag, data)
			if step.Action == "create" && random.IntN(10) == 0 {
				add("sync", "TRADE_VIEWED", data)
			}
			if step.Action == "pay" {
				tag, data = springData(rig.Step{Action: "close", OrderID: o.ID()})
				add("sync", tag, data)
				tag, data = springData(rig.Step{Action: "refund", OrderID: o.ID(), RefundID: "never", Amount: new(int64(1))})
				add("rollback", tag, data)
			}
		}
	}
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	return lines
}

// buildSpringShop returns the application's class path.
func buildSpringShop(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/spring")))
	classPath := filepath.Join(dir, "classes") + string(os.PathListSeparator) + filepath.Join(dir, "lib", "*")
	for _, command := range [][]string{
		{"mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=lib"},
		{"javac", "-proc:none", "-cp", classPath, "-d", "classes", "Shop.java"},
	} {
		build := exec.CommandContext(t.Context(), command[0], command[1:]...)
		build.Dir = dir
		output, err := build.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	return classPath
}

// followHistory puts an order's planned steps into the sequence in which they were accepted.
// It fails until each has its event. A timeout that a payment has undone is one more step.
func followHistory(d *rig.Deployment, o *rig.Order) error {
	stored, err := rig.Get[api.Order](d, "/api/orders/"+o.ID())
	if err != nil {
		return err
	}
	planned, accepted := slices.Clone(o.Steps), &rig.Order{}
	for _, e := range stored.Events {
		i := slices.IndexFunc(planned, func(s rig.Step) bool {
			return rig.EventTypes[s.Action] == string(e.Type) && s.PackageID == e.Data.PackageID && s.RefundID == e.Data.RefundID
		})
		step := rig.Step{Action: "close", OrderID: o.ID()}
		if i >= 0 {
			step = planned[i]
			planned = slices.Delete(planned, i, i+1)
		}
		require.EqualValues(d.T, rig.EventTypes[step.Action], e.Type, "%s has an event that was never sent", o.ID())
		accepted.Steps, accepted.EventIDs = append(accepted.Steps, step), append(accepted.EventIDs, string(e.EventID))
	}
	if len(planned) > 0 {
		return fmt.Errorf("%s lacks %+v", o.ID(), planned)
	}
	*o = *accepted
	return nil
}

func TestASpringShopsLivesCompleteWhileProducersAreKilled(t *testing.T) {
	t.Parallel()
	classPath, stack := buildSpringShop(t), rig.SharedStack(t)
	d := rig.Plan(t, stack, quick(rig.Settings{"config": "testdata/spring/orderflow.yaml", "rocketmq.queues": "4"}))
	topics := []string{d.Settings["rocketmq.topic"], shopTopic(d, "trades"), shopTopic(d, "after-sales")}
	d.SetUp()
	d.StartAll(1)
	d.StartProducer()
	d.AwaitReady()
	shop := d.Shop()
	lines := springLines(shop.Plan(1000, rig.AnyLife), topics, rand.New(rand.NewPCG(13, 13)))

	log, err := os.Create(filepath.Join(rig.Dir(t), "spring.log"))
	require.NoError(t, err)
	defer log.Close()
	java := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-Duser.home="+filepath.Dir(log.Name()), "-cp", classPath, "shop.Shop",
		"--rocketmq.name-server="+stack.NameServerAddr, "--rocketmq.producer.group="+d.DB.Env+"-shop", "--rocketmq.producer.send-message-timeout=30000")
	input, err := java.StdinPipe()
	require.NoError(t, err)
	java.Stdout, java.Stderr = log, log
	require.NoError(t, java.Start())
	t.Cleanup(func() { _ = java.Wait() }) // the test's end kills it

	// A producer is killed as soon as the intake is at work on each part of the messages.
	progress := func() int64 {
		in := rig.Report[ops.Status](d, "status").Intake
		return in.Handled + in.Duplicates + in.Early
	}
	for i, part := range slices.Collect(slices.Chunk(lines, len(lines)/4+1)) {
		before := progress()
		_, err := input.Write([]byte(strings.Join(part, "")))
		require.NoError(t, err)
		rig.Eventually(t, func() error { return rig.Expect(progress() > before+100, "the intake stands still") })
		producer := d.Of("")[i%2]
		producer.Kill()
		require.NoError(t, producer.Start(t.Context()))
	}
	require.NoError(t, input.Close())
	rig.Eventually(t, func() error {
		said, err := os.ReadFile(log.Name())
		return cmp.Or(err, rig.Expect(bytes.Contains(said, []byte("All messages are sent")), "the shop says: %s", said))
	})
	d.AwaitReady()

	for _, o := range shop.Orders {
		rig.Eventually(t, func() error { return followHistory(d, o) })
	}
	in := awaitIntake(d)
	shop.Check()
	d.MustCtl("reconcile")
	assert.Equal(t, []int64{int64(shop.Events()), 0, 0, 0}, []int64{in.Handled, in.Early, in.DeadLetters, in.Overflow})
	assert.Positive(t, in.Ignored)
	assert.EqualValues(t, `{"shopId":88}`, mustGet[api.Order](d, "/api/orders/"+shop.Orders[0].ID()).Metadata)
	assert.Zero(t, d.Stats("finance").DeadLetters)
}
