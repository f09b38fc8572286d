//go:build integration

package test

import (
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/store"
	"orderflow/test/rig"
)

var record = flag.Bool("record", false, "store the data set of this build's format, for a release")

// dataSet is what a release left in Redis, and what the shop had sent.
type dataSet struct {
	Orders []*rig.Order
	// Keys holds each key's DUMP.
	Keys map[string][]byte
	// Messages were on the topic, and Answers are those of the read routes, by path.
	Messages []event.Message           `json:",omitempty"`
	Answers  map[string]jsontext.Value `json:",omitempty"`
	// Offsets says how many of the Messages each service had read, and CallID is that of a call that was refused.
	Offsets map[string]int64 `json:",omitempty"`
	CallID  string           `json:",omitempty"`
}

func readDataSet(t *testing.T, file string) (set dataSet) {
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &set))
	return set
}

// load puts the data set into an empty Redis.
func (set *dataSet) load(t *testing.T, url string) *store.Conn {
	conn, err := store.Dial(config.Redis{URL: config.Secret(url)}, released["env"])
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	for key, dump := range set.Keys {
		require.NoError(t, conn.Restore(t.Context(), key, 0, string(dump)).Err())
	}
	return conn
}

var released = rig.Settings{"env": "released", "rocketmq.topic": "released-events"}

// Each data set has finished lives, a parked order, a dead letter, an operator's
// action, events lost with the broker, and events still in the outbox.
func TestDataStoredByEachReleaseStillOpens(t *testing.T) {
	t.Parallel()
	if *record {
		recordDataSet(t)
	}
	files, err := filepath.Glob("testdata/format-?.json")
	require.NoError(t, err)
	require.GreaterOrEqual(t, len(files), store.Format-1, "each earlier format was released")
	for _, file := range files {
		set := readDataSet(t, file)
		d := rig.Plan(t, rig.OwnStack(t), quick(released))
		set.load(t, d.Settings["redis.url"])
		d.SetUp()
		d.StartAll(1)
		assert.Equal(t, 1, rig.Report[caseReport](d, "parked", "retry", set.Orders[0].ID()).Done)
		shop := d.Shop()
		shop.Orders = set.Orders
		shop.Send(shop.Orders) // some lives are not over
		shop.Check()
		d.MustCtl("reconcile")
		assert.EqualValues(t, 1, d.Stats("points").DeadLetters)
		assert.Equal(t, "stock-taking", rig.Report[[]store.Action](d, "audit")[2].Reason)
		again := mustPost(d, "/api/orders", string(set.Orders[1].Steps[0].JSON()))
		assert.Equal(t, []any{true, set.Orders[1].EventIDs[0]}, []any{again.Duplicate, string(again.EventID)})
	}
}

func recordDataSet(t *testing.T) {
	receiver := rig.NewReceiver(t)
	d := rig.Running(t, rig.OwnStack(t), receiver.As("services.warehouse", maps.Clone(released)))
	shop := d.Shop()
	parked := shop.Plan(1, rig.Shipped)[0]
	receiver.Refuse(http.StatusBadRequest, paymentOf(parked))
	shop.Plan(15, rig.AnyLife)
	shop.Send(shop.Orders)
	d.Publish(plain("OrderPaid", "not JSON"))
	d.MustCtl("pause", "finance", "--by", "operator", "--reason", "stock-taking")
	d.MustCtl("resume", "finance", "--by", "operator")
	d.AwaitHold("warehouse", parked.ID(), inbox.Parked, 2)
	rig.Eventually(t, d.Drained)

	d.Of("points")[0].Kill()
	unfinished := shop.Plan(4, rig.Shipped)
	shop.SendNext(unfinished)
	rig.Eventually(t, d.Published)
	d.Stack.Broker.Kill()
	shop.SendNext(unfinished)
	for _, r := range d.Replicas {
		_ = r.Stop(rig.Patience) // one was killed
	}
	set := dataSet{Orders: shop.Orders, Keys: map[string][]byte{}}
	for _, key := range d.DB.Keys(t.Context(), "*").Val() {
		if lasting := d.DB.PTTL(t.Context(), key).Val() < 0; lasting && !strings.Contains(key, ":roster:") && !strings.HasSuffix(key, ":processes") {
			set.Keys[key] = []byte(d.DB.Dump(t.Context(), key).Val())
		}
	}
	text, err := json.Marshal(set, json.Deterministic(true), jsontext.WithIndent(" "))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(fmt.Sprintf("testdata/format-%d.json", store.Format), text, 0o644))
}
