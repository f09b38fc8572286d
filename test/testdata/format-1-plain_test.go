//go:build integration

// This file recorded format-1-plain.json. It runs in test/ of the release that has
// stored format 1, commit 0664bc1:
//
//	go test -tags integration ./test -run TestRecordPlain

package test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/test/rig"
)

// Each order is for 300.00, and has a user and three pieces of a SKU of its own name.
func TestRecordPlain(t *testing.T) {
	receiver := rig.NewReceiver(t)
	settings := receiver.As("services.warehouse", rig.Settings{"rocketmq.queues": "1", "outbox.sweep_interval": "1h"})
	maps.Copy(settings, released)
	maps.Copy(settings, readsMinor)
	d := rig.Running(t, rig.OwnStack(t), settings)
	receiver.Refuse(http.StatusBadRequest, func(c rig.Call) bool { return c.OrderID == "parked" && c.Type == "OrderPaid" || c.OrderID == "raced" })
	send := func(id, tag, more string) {
		m := plain(tag, fmt.Sprintf(`{"orderId":%q%s}`, id, more))
		m.Key = id
		d.Publish(m)
	}
	terms := func(id string) string {
		return fmt.Sprintf(`,"userId":%q,"payAmount":30000,"phone":"13800000000","items":[{"sku":%[1]q,"quantity":3}]`, id)
	}
	paidOrder := func(id string) {
		send(id, "OrderCreated", terms(id)+`,"channel":"app"`)
		send(id, "OrderPaid", `,"eventId":"pay-`+id+`","paymentId":"first"`)
	}
	shipOne := func(id, packageID string) {
		send(id, "OrderShipped", fmt.Sprintf(`,"packageId":%q,"items":[{"sku":%q,"quantity":1}]`, packageID, id))
	}

	paidOrder("parts")
	shipOne("parts", "P1")
	shipOne("parts", "P2")
	send("parts", "REFUNDED", `,"eventId":"e1","no":"R1","amount":1000`)
	send("parts", "REFUNDED", `,"no":"R2","amount":2000`)
	paidOrder("parked")
	shipOne("parked", "P1")
	paidOrder("unknown")
	send("unknown", "OrderAddressChanged", `,"city":"杭州"`)
	send("dead", "OrderCreated", `,"userId":"dead","payAmount":300.00`)
	send("early", "OrderPaid", "")
	shipOne("skipped", "P1")
	send("parts", "REFUNDED", `,"no":"R2","amount":2000`) // a dead letter, as it may be a second refund
	send("raced", "OrderCreated", terms("raced"))
	send("raced", "OrderCancelled", "")
	send("raced", "OrderPaid", "")
	mustPost(d, "/api/orders?wait=delivered", `{"orderId":"timed"`+terms("timed")+`,"payBy":"`+event.TimeOf(time.Now().Add(3*time.Second)).String()+`"}`)
	send("timed", "OrderPaid", "")
	mustPost(d, "/api/orders?wait=delivered", `{"orderId":"mixed"`+terms("mixed")+`}`)
	send("mixed", "OrderPaid", "")
	shipOne("mixed", "P1")
	rig.Eventually(t, d.Drained)
	d.AwaitHold("warehouse", "parked", inbox.Parked, 2)
	d.MustCtl("parked", "skip", "skipped", "--reason", "sent by mistake")
	paidOrder("skipped")
	// The warehouse has both steps waiting, and takes the payment. The others have taken the cancellation.
	receiver.Refuse(http.StatusBadRequest, func(c rig.Call) bool { return c.OrderID == "parked" })
	d.MustCtl("parked", "retry", "raced")
	d.AwaitHold("warehouse", "raced", inbox.Early, 1)
	rig.Eventually(t, func() error {
		return rig.Expect(d.Record("warehouse", "timed").Cursor == 2, "the timer has not closed it")
	})
	mustPost(d, "/api/orders/mixed/pay?wait=delivered", "")
	rig.Eventually(t, d.Drained)

	// Finance reads none of these.
	require.NoError(t, d.Of("finance")[0].Stop(rig.Patience))
	send("parts", "REFUNDED", `,"eventId":"e3","no":"R3","amount":400`)
	send("late", "OrderCreated", terms("late"))
	shipOne("late", "P1")
	for _, service := range []string{"notification", "points", "warehouse"} {
		d.AwaitHold(service, "late", inbox.Early, 1)
	}
	d.MustCtl("parked", "skip", "late", "--reason", "sent by mistake")
	send("late", "OrderPaid", "")
	send("late", "REFUNDED", `,"eventId":"e4","no":"R1","amount":1000`)
	send("late", "REFUNDED", `,"no":"R2","amount":2000`)
	rig.Eventually(t, func() error {
		for _, service := range []string{"notification", "points", "warehouse"} {
			if len(d.Record(service, "late").Receipts) < 5 {
				return fmt.Errorf("%s is not done", service)
			}
		}
		return nil
	})

	// No service reads these. The refunds are sent again by the shop.
	for _, r := range d.Replicas {
		_ = r.Stop(rig.Patience) // one has stopped already
	}
	paidOrder("unread")
	send("parts", "REFUNDED", `,"eventId":"e1","no":"R1","amount":1000`)
	send("late", "REFUNDED", `,"eventId":"e4","no":"R1","amount":1000`)

	queue, offsets := d.DB.Layout().Queues[0], map[string]int64{}
	end, err := d.Admin.MaxOffset(t.Context(), queue)
	require.NoError(t, err)
	var messages []event.Message
	for int64(len(messages)) < end {
		read, err := d.Admin.Read(t.Context(), d.Group("points"), queue, int64(len(messages)), 32)
		require.NoError(t, err)
		for _, m := range read {
			messages = append(messages, event.Message{ID: m.ID, Tag: m.Tag, Key: m.Key, Body: m.Body})
		}
	}
	for _, service := range d.Services {
		offsets[service], err = d.Admin.GroupOffset(t.Context(), d.Group(service), queue)
		require.NoError(t, err)
	}
	keys := map[string][]byte{}
	for _, key := range d.DB.Keys(t.Context(), "*").Val() {
		if lasting := d.DB.PTTL(t.Context(), key).Val() < 0; lasting && !strings.Contains(key, ":roster:") && !strings.HasSuffix(key, ":processes") {
			keys[key] = []byte(d.DB.Dump(t.Context(), key).Val())
		}
	}
	refused := receiver.Await(1, func(c rig.Call) bool { return c.Status == http.StatusBadRequest && c.OrderID == "parked" })[0]
	set := map[string]any{"Keys": keys, "Messages": messages, "Offsets": offsets, "CallID": refused.ID}
	text, err := json.Marshal(set, json.Deterministic(true), json.OmitZeroStructFields(true), jsontext.WithIndent(" "))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile("testdata/format-1-plain.json", text, 0o644))
}
