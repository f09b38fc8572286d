//go:build integration || matrix

// Package test drives the built programs on a real broker and a real Redis.
// Tests that need Sentinel, Cluster, access control or several brokers have the build
// tag matrix, and the others integration. This file holds what both kinds use.
package test

import (
	"maps"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/config"
	"orderflow/internal/ops"
	"orderflow/test/rig"
)

func TestMain(m *testing.M) { os.Exit(rig.Main(m, "orderflow/test/rig/faulty")) }

func post(d *rig.Deployment, path, body string) (api.Receipt, int, error) {
	return api.Call[api.Receipt](d.T.Context(), d.Client(), http.MethodPost, path, []byte(body))
}

func mustPost(d *rig.Deployment, path, body string) api.Receipt {
	d.T.Helper()
	receipt, _, err := post(d, path, body)
	require.NoError(d.T, err)
	return receipt
}

func requireUnavailable(d *rig.Deployment, o *rig.Order) {
	d.T.Helper()
	_, status, err := post(d, "/api/orders", string(o.Steps[0].JSON()))
	require.Equal(d.T, http.StatusServiceUnavailable, status, err)
}

// awaitFlow waits until new orders on every shard have reached every service.
func awaitFlow(d *rig.Deployment, shop *rig.Shop) {
	shop.Send(shop.Plan(200, rig.Paid))
	shop.AwaitHandled(d.Services...)
}

func mqadmin(d *rig.Deployment, args ...string) string {
	d.T.Helper()
	output, err := d.Stack.Admin(d.T.Context(), args...).Output()
	require.NoError(d.T, err)
	return string(output)
}

// stored is one message as Apache's own tool sees it.
type stored struct{ queue, seq int }

var printedMessage = regexp.MustCompile(`queueId=(\d+).*"subject":"([^"]+)".*"orderseq":(\d+)`)

// readTopic returns each order's messages, in the order of their queues.
func readTopic(d *rig.Deployment) map[string][]stored {
	byOrder := map[string][]stored{}
	for _, match := range printedMessage.FindAllStringSubmatch(mqadmin(d, "printMsg", "-t", d.DB.Layout().Topic()), -1) {
		queue, _ := strconv.Atoi(match[1])
		seq, _ := strconv.Atoi(match[3])
		byOrder[match[2]] = append(byOrder[match[2]], stored{queue, seq})
	}
	return byOrder
}

// requireOneQueueInSequence checks the topic itself. A resent batch may repeat
// events, so only first copies count. It returns the queues that were used.
func requireOneQueueInSequence(d *rig.Deployment, orders []*rig.Order) map[int]bool {
	d.T.Helper()
	topic, used := readTopic(d), map[int]bool{}
	for _, o := range orders {
		messages, highest := topic[o.ID()], 0
		for _, m := range messages {
			require.Equal(d.T, messages[0].queue, m.queue, "order %s is on two queues", o.ID())
			require.LessOrEqual(d.T, m.seq, highest+1, "order %s is out of sequence: %v", o.ID(), messages)
			highest, used[m.queue] = max(highest, m.seq), true
		}
		require.Len(d.T, o.EventIDs, highest, "order %s", o.ID())
	}
	return used
}

// quick adds settings that shorten the waits.
func quick(settings rig.Settings) rig.Settings {
	all := rig.Settings{"consumer.retry.first": "100ms", "consumer.retry.max": "500ms", "outbox.sweep_interval": "500ms", "alerts.interval": "300ms"}
	maps.Copy(all, settings)
	return all
}

// withWebhook deploys the warehouse alone, with a webhook.
func withWebhook(t *testing.T, settings rig.Settings) (*rig.Deployment, *rig.Receiver) {
	receiver := rig.NewReceiver(t)
	settings = receiver.As("services.warehouse", quick(settings))
	for _, name := range config.BuiltInServices {
		if key := "services." + name + ".enabled"; name != "warehouse" && settings[key] == "" {
			settings[key] = "false"
		}
	}
	return rig.Running(t, rig.SharedStack(t), settings), receiver
}

type caseReport struct {
	Matched int        `json:"matched"`
	Done    int        `json:"done"`
	Cases   []ops.Case `json:"cases"`
}

func anyCall(rig.Call) bool { return true }

func mustGet[T any](d *rig.Deployment, path string) T {
	d.T.Helper()
	reply, err := rig.Get[T](d, path)
	require.NoError(d.T, err)
	return reply
}
