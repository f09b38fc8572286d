//go:build integration

// This file recorded format-1-aged.json. It runs in test/ of the release that has
// stored format 1, commit 0664bc1:
//
//	go test -tags integration ./test -run TestRecordAged

package test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/test/rig"
)

// Each order has a user and a SKU of its own name.
func TestRecordAged(t *testing.T) {
	settings := rig.Settings{"retention.after": "1s", "points.minor_units.default": "50"}
	maps.Copy(settings, released)
	maps.Copy(settings, readsMinor)
	d := rig.Running(t, rig.OwnStack(t), settings)
	var ids []string
	step := func(id, action, body string) { mustPost(d, "/api/orders/"+id+"/"+action+"?wait=delivered", body) }
	create := func(id, more string) {
		ids = append(ids, id)
		mustPost(d, "/api/orders?wait=delivered", fmt.Sprintf(
			`{"orderId":%q,"userId":%[1]q,"payAmount":30000,"phone":"13800000000","items":[{"sku":%[1]q,"quantity":3}]%s}`, id, more))
	}
	shipOne := func(id, packageID string) {
		step(id, "ship", fmt.Sprintf(`{"packageId":%q,"items":[{"sku":%q,"quantity":1}]}`, packageID, id))
	}
	lives := func(age string) {
		create(age+"-unpaid", "")
		for _, name := range []string{"paid", "part", "received", "done", "refunded"} {
			create(age+"-"+name, "")
			step(age+"-"+name, "pay", `{"paymentId":"first"}`)
		}
		shipOne(age+"-part", "P1")
		step(age+"-received", "refund", `{"refundId":"R1","amount":10000}`)
		shipOne(age+"-received", "P1")
		step(age+"-received", "receive", "")
		step(age+"-done", "ship", `{"packageId":"P1"}`)
		step(age+"-done", "receive", "")
		shipOne(age+"-refunded", "P1")
		step(age+"-refunded", "refund", `{"refundId":"R1"}`)
		create(age+"-overdue", `,"payBy":"2020-01-01T12:00:00Z"`)
		rig.Eventually(t, func() error {
			return rig.Expect(mustGet[api.Order](d, "/api/orders/"+age+"-overdue").Status == "closed", "not closed")
		})
	}

	lives("old")
	create("old-goes-on", "")
	step("old-goes-on", "pay", "")
	awaitTrimmed(d, ids...)
	for _, r := range d.Replicas {
		require.NoError(t, r.Stop(rig.Patience))
	}
	delete(d.Settings, "retention.after")
	delete(d.Settings, "points.minor_units.default")
	d.StartAll(1)
	shipOne("old-goes-on", "P1")
	lives("new")
	create("due", `,"payBy":"2099-01-01T00:00:00Z"`)
	create("yuan", `,"currency":"RMB"`)

	d.Publish(
		plain("OrderCreated", `{"orderId":"plain","userId":"plain","payAmount":30000,"items":[{"sku":"plain","quantity":3}]}`),
		plain("OrderPaid", `{"orderId":"plain"}`),
		plain("OrderCreated", `{"orderId":"early","userId":"early","payAmount":30000,"items":[{"sku":"early","quantity":3}]}`),
		plain("OrderShipped", `{"orderId":"early","packageId":"P1"}`),
	)
	for _, service := range d.Services {
		d.AwaitHold(service, "early", inbox.Early, 1)
	}
	rig.Eventually(t, d.Drained)

	answers := map[string]jsontext.Value{}
	paths := []string{"/api/ledger"}
	for _, id := range append(ids, "plain", "early") {
		paths = append(paths, "/api/users/"+id+"/points", "/api/users/"+id+"/messages", "/api/stock/"+id, "/api/orders/"+id+"/fulfilment")
	}
	for _, id := range ids {
		paths = append(paths, "/api/orders/"+id)
	}
	for _, path := range paths {
		answers[path] = mustGet[jsontext.Value](d, path)
	}

	// No service reads these two events.
	for _, r := range d.Consumers() {
		_ = r.Stop(rig.Patience) // some have stopped already
	}
	mustPost(d, "/api/orders", `{"orderId":"unread","userId":"unread","payAmount":30000,"items":[{"sku":"unread","quantity":3}]}`)
	mustPost(d, "/api/orders/unread/pay", "")
	rig.Eventually(t, d.Published)
	var messages []event.Message
	for _, q := range d.DB.Layout().Queues {
		read, err := d.Admin.Read(t.Context(), d.Group("points"), q, 0, 32)
		require.NoError(t, err)
		require.Less(t, len(read), 32)
		for _, m := range read {
			messages = append(messages, event.Message{ID: m.ID, Tag: m.Tag, Key: m.Key, Body: m.Body})
		}
	}
	require.NoError(t, d.Of("")[1].Stop(rig.Patience))

	keys := map[string][]byte{}
	for _, key := range d.DB.Keys(t.Context(), "*").Val() {
		if lasting := d.DB.PTTL(t.Context(), key).Val() < 0; lasting && !strings.Contains(key, ":roster:") && !strings.HasSuffix(key, ":processes") {
			keys[key] = []byte(d.DB.Dump(t.Context(), key).Val())
		}
	}
	set := map[string]any{"Keys": keys, "Messages": messages, "Answers": answers}
	text, err := json.Marshal(set, json.Deterministic(true), json.OmitZeroStructFields(true), jsontext.WithIndent(" "))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("testdata/format-1-aged.json", text, 0o644))
}
