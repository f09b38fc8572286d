//go:build integration

package test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/service/points"
	"orderflow/test/rig"
)

func awaitClosed(d *rig.Deployment, orderID string) (o api.Order) {
	d.T.Helper()
	rig.Eventually(d.T, func() error {
		o = mustGet[api.Order](d, "/api/orders/"+orderID)
		return rig.Expect(o.Status == order.Closed, "%s is %s", orderID, o.Status)
	})
	return o
}

func createDue(d *rig.Deployment, id string, payBy time.Time) {
	mustPost(d, "/api/orders", fmt.Sprintf(`{"orderId":%q,"userId":"U","payAmount":700,"payBy":%q}`, id, event.TimeOf(payBy)))
}

func TestAnOrderIsEitherPaidOrClosedAtItsDeadline(t *testing.T) {
	t.Parallel()
	d := rig.Running(t, rig.SharedStack(t), rig.Settings{"pay_by.grace": "1ms"})
	d.StartProducer()
	d.AwaitReady()
	createDue(d, "later", time.Now().Add(time.Hour))

	// Each of these is overdue at once, so its payment races the closing.
	var paid, events int
	for closed := 0; closed < 3 || paid < 3; events += 2 {
		id := fmt.Sprint("O", events)
		createDue(d, id, time.Now().Add(-time.Minute))
		if events%100 == 0 {
			awaitClosed(d, id)
		}
		_, code, _ := post(d, "/api/orders/"+id+"/pay", "")
		o := mustGet[api.Order](d, "/api/orders/"+id)
		require.Len(t, o.Events, 2)
		if code == http.StatusAccepted {
			require.EqualValues(t, "paid", o.Status)
			paid++
		} else {
			require.Equal(t, []any{http.StatusConflict, "unpaid at payBy"}, []any{code, o.Events[1].Data.Reason})
			closed++
		}
	}
	d.AwaitHandled("points", events+1)
	assert.Equal(t, points.Account{UserID: "U", Pending: 7, Balance: int64(7 * paid)}, mustGet[points.Account](d, "/api/users/U/points"))
}

// Each outage begins while the timer is at work, and ends after the orders' payBy.
func TestAPaymentThatOurOwnOutageHeldUpBeatsTheTimer(t *testing.T) {
	t.Parallel()
	const grace = 6 * time.Second
	d := rig.Deploy(t, rig.OwnStack(t), rig.Settings{"pay_by.grace": grace.String()})
	producer := d.StartProducer()
	d.AwaitReady()
	setMemory := func(limit string) { require.NoError(t, d.DB.ConfigSet(t.Context(), "maxmemory", limit).Err()) }
	redisTime := func() time.Time { return d.DB.Time(t.Context()).Val() }
	awaitTime := func(at time.Time) {
		rig.Eventually(t, func() error { return rig.Expect(redisTime().After(at), "it is not %s yet", at) })
	}
	createDue(d, "overdue", redisTime())
	awaitClosed(d, "overdue")

	for name, outage := range map[string]struct{ begin, end func() }{
		"down": {producer.Kill, func() { require.NoError(t, producer.Start(t.Context())) }},
		"full": {func() { setMemory("1") }, func() { setMemory("0") }},
	} {
		payBy := redisTime().Add(3 * time.Second)
		createDue(d, name+"-paid", payBy)
		createDue(d, name+"-unpaid", payBy)
		outage.begin()
		_, _, err := post(d, "/api/orders/"+name+"-paid/pay", "")
		require.Error(t, err, name)
		awaitTime(payBy)
		ended := redisTime()
		outage.end()
		d.AwaitReady()

		awaitTime(ended.Add(grace / 2)) // the shop takes a while to try again
		assert.Equal(t, order.Paid, mustPost(d, "/api/orders/"+name+"-paid/pay", "").Status, name)
		closed := awaitClosed(d, name+"-unpaid").Events[1]
		assert.GreaterOrEqual(t, closed.Time, event.TimeOf(ended.Add(grace)), name)
	}
}

func TestAnAmendmentMovesTheDeadline(t *testing.T) {
	t.Parallel()
	d := rig.Deploy(t, rig.SharedStack(t), rig.Settings{"pay_by.grace": "1ms"})
	d.StartProducer()
	d.AwaitReady()
	const future = "2099-01-01T00:00:00Z"
	var lines []byte
	for id, payBy := range map[string][2]string{"extended": {pastPayBy, future}, "shortened": {future, pastPayBy}} {
		lines = fmt.Appendf(lines, `{"action":"create","orderId":%q,"userId":"U","payAmount":1,"payBy":%q}`+"\n", id, payBy[0])
		lines = fmt.Appendf(lines, `{"action":"amend","orderId":%q,"amendId":1,"payBy":%q}`+"\n", id, payBy[1])
	}
	_, err := d.Client().Submit(t.Context(), "", lines)
	require.NoError(t, err)
	awaitClosed(d, "shortened")
	createDue(d, "witness", time.Now()) // once this is closed, a whole pass has run
	awaitClosed(d, "witness")
	assert.Equal(t, order.Created, mustGet[api.Order](d, "/api/orders/extended").Status)
}
