//go:build integration

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/ops"
	"orderflow/test/rig"
)

func TestTheBrokerIsOfTheChosenVersion(t *testing.T) {
	t.Parallel()
	want := "V" + strings.ReplaceAll(rig.RocketMQ.String(), ".", "_")
	for _, d := range []*rig.Deployment{rig.Plan(t, rig.SharedStack(t), nil), rig.Plan(t, rig.OwnStack(t), nil)} {
		assert.Regexp(t, `(?m)^brokerVersionDesc\s*: `+want+`$`, mqadmin(d, "brokerStatus", "-b", d.Stack.BrokerAddr))
	}
}

func TestDoctorReadsTheShippedSettingsFromTheBroker(t *testing.T) {
	t.Parallel()
	findings, _ := rig.Deploy(t, rig.SharedStack(t), nil).Ctl("doctor") // It fails on a machine whose disk is nearly full.
	for _, check := range []string{"broker-a flush mode", "broker-a keeps unread messages", "topic", "broker-a groups"} {
		assert.Contains(t, findings, "ok    "+check)
	}
	assert.Regexp(t, `ok    broker-a disk|\d+% is used`, findings)
}

func TestSetupExitsWhenTheBrokerDoesNotSupportARequest(t *testing.T) {
	t.Parallel()
	stack := rig.SharedStack(t)
	// The name server is passed off as the broker: it speaks the protocol, and supports no broker's request.
	impostor := rig.NewWire(t, stack.BrokerAddr)
	impostor.Addr = stack.NameServerAddr
	d := rig.Plan(t, stack, rig.Settings{"rocketmq.name_servers": impostor.Advertising(t, stack.NameServerAddr).Addr})

	_, err := d.Ctl("setup")
	assert.ErrorContains(t, err, "broker-a does not support request 21")
	findings, err := d.Ctl("doctor")
	require.Error(t, err)
	assert.Contains(t, findings, "use RocketMQ 4.9 or 5")
}

func TestTopicsAndGroupsAreFoundOnEveryPage(t *testing.T) {
	t.Parallel()
	stack := rig.IdleStack(t, map[string]string{"enableSplitMetadata": "true", "splitMetadataSize": "3"})
	require.NoError(t, stack.Start(t.Context()))
	d := rig.Plan(t, stack, nil)
	// A static topic puts unquoted keys into the list of topics.
	require.Contains(t, mqadmin(d, "updateStaticTopic", "-c", "DefaultCluster", "-t", "static", "-qn", "1"), "new mapping")
	for n := 1; n <= 7; n++ {
		name := fmt.Sprint("name-", n)
		require.NoError(t, d.Admin.CreateGroup(t.Context(), "broker-a", name))
		groups, err := d.Admin.Groups(t.Context(), "broker-a")
		require.NoError(t, err)
		assert.Contains(t, groups, name)

		require.NoError(t, d.Admin.PutTopic(t.Context(), "broker-a", name, n))
		queues, err := d.Admin.QueueCount(t.Context(), "broker-a", name)
		require.NoError(t, err)
		assert.Equal(t, n, queues)
	}
}

// The messages of a batch share one store time, and the span begins exactly then.
func TestAReplayFromTheBrokerBeginsWithAWholeBatch(t *testing.T) {
	t.Parallel()
	d := rig.Deploy(t, rig.SharedStack(t), readsMinor)
	var batch []event.Message
	for n := range 9 {
		batch = append(batch, plain("CREATED", fmt.Sprintf(`{"orderId":"J%d","userId":1,"payAmount":100}`, n)))
	}
	d.Publish(batch...)
	var stored []event.Message
	rig.Eventually(t, func() (err error) {
		stored, err = d.Admin.Read(t.Context(), d.Group("points"), d.DB.Layout().Queues[0], 0, len(batch))
		return rig.Expect(len(stored) == len(batch), "%d messages can be read: %v", len(stored), err)
	})

	replayedFrom := func(from event.Time) int {
		return rig.Report[ops.Replayed](d, "replay", "--source", "broker", "--from", from.String()).Events
	}
	assert.Equal(t, len(batch), replayedFrom(stored[0].Stored))
	assert.Zero(t, replayedFrom(stored[0].Stored+1))

	d.MustCtl("replay", "--source", "broker", "--from", stored[0].Stored.String(), "--apply")
	assert.EqualValues(t, len(batch), rig.Report[ops.Status](d, "status").Intake.Handled)
}

// RocketMQ 4.9 delivers messages before they are on disk. After a power cut, a
// group's offset can therefore lie past the end of its queue.
func TestNothingIsSkippedWhenTheBrokerLosesMessagesThatWereRead(t *testing.T) {
	t.Parallel()
	// The store is copied, so its files are small.
	stack := rig.IdleStack(t, map[string]string{"mappedFileSizeCommitLog": "8388608", "mappedFileSizeConsumeQueue": "200000"})
	require.NoError(t, stack.Start(t.Context()))
	d := rig.Running(t, stack, quick(nil))
	shop := d.Shop()
	awaitFlow(d, shop)
	store, earlier := brokerStore(d), filepath.Join(rig.Dir(t), "store")
	offsets := filepath.Join("config", "consumerOffset.json")
	d.Stack.Broker.Kill()
	require.NoError(t, os.CopyFS(earlier, os.DirFS(store)))
	require.NoError(t, d.Stack.Broker.Start(t.Context()))

	awaitFlow(d, shop)
	points := d.Of("points")[0]
	require.NoError(t, points.Stop(rig.Patience))
	require.NoError(t, d.Stack.Broker.Stop(rig.Patience)) // It saves the offsets.
	require.NoError(t, os.Rename(filepath.Join(store, offsets), filepath.Join(earlier, offsets)))
	require.NoError(t, os.RemoveAll(store))
	require.NoError(t, os.Rename(earlier, store))
	require.NoError(t, d.Stack.Broker.Start(t.Context()))

	// New messages take the lost ones' offsets and more, so points cannot tell that its offsets are wrong.
	shop.Send(shop.Plan(600, rig.Paid))
	rig.Eventually(t, d.Published)
	require.NoError(t, points.Start(t.Context()))
	shop.Check()
	rig.Eventually(t, func() error {
		return rig.Expect(strings.Contains(d.Of("")[0].Log(), "republished events"), "the sweep had nothing to mend")
	})
}
