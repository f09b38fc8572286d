//go:build integration

package test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/inbox"
	"orderflow/internal/ops"
	"orderflow/internal/service/points"
	"orderflow/test/rig"
)

func TestAnOldOrderShrinksAndStillWorks(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, rig.Settings{"services.points.enabled": "true", "services.notification.enabled": "true"})
	const create = `{"orderId":"O1","userId":"U","payAmount":20000,"phone":"13800000000","items":[{"sku":"A","quantity":1}]}`
	first := mustPost(d, "/api/orders", create)
	mustPost(d, "/api/orders/O1/pay", "")
	receiver.Refuse(http.StatusBadRequest, func(c rig.Call) bool { return c.OrderID == "parked" })
	mustPost(d, "/api/orders", `{"orderId":"parked","userId":"V","payAmount":1}`)
	d.AwaitHandled("warehouse", 2)
	d.AwaitHold("warehouse", "parked", inbox.Parked, 1)
	assert.Equal(t, 2, strings.Count(d.MustCtl("export", "--order", "O1"), `"specversion"`))

	require.NoError(t, d.Of("")[0].Stop(rig.Patience))
	d.Settings["retention.after"] = "1s"
	d.StartProducer()
	rig.Eventually(t, func() error { return rig.Expect(d.MustCtl("export", "--order", "O1") == "", "not trimmed yet") })
	assert.Empty(t, d.Record("points", "O1").Receipts)
	assert.Empty(t, mustGet[inbox.Page](d, "/api/users/U/messages").Messages)
	assert.Empty(t, mustGet[api.Order](d, "/api/orders/O1").Phone)
	assert.NotEmpty(t, d.MustCtl("export", "--order", "parked"), "an order that a service still needs stays whole")

	again := mustPost(d, "/api/orders?wait=delivered", create)
	assert.Equal(t, []any{true, first.EventID, api.Delivered}, []any{again.Duplicate, again.EventID, again.Downstream})
	rewind(d)
	mustPost(d, "/api/orders/O1/refund", `{"refundId":"R","amount":5000}`)
	d.AwaitHandled("points", 4)
	rig.Eventually(t, d.Drained)
	assert.EqualValues(t, 150, mustGet[points.Account](d, "/api/users/U/points").Balance)
	assert.Zero(t, d.Stats("points").DeadLetters)
	d.MustCtl("reconcile")
	assert.Len(t, rig.Report[ops.Trace](d, "trace", "O1").Events, 3)
}
