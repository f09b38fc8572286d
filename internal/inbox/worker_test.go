package inbox

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/service"
	"orderflow/internal/store/storetest"
)

// When Redis's reply is lost, a worker records its call again, and by then the
// same lease covers the order's next event.
func TestRecordingACallTwiceLeavesTheNextEventAlone(t *testing.T) {
	in := New(NewStore(storetest.New(t), "forwarder"), Options{
		Rules: service.Forwarder(), Caller: callerFunc(nil), Webhook: config.Webhook{Timeout: time.Minute, Concurrency: 1},
	})
	require.NoError(t, in.Deliver([]event.Message{message(0, 1), message(0, 2)}))
	var leased turn
	require.NoError(t, in.update([]string{orderID(0)}, func(_ int, e edit) {
		leased = turn{Inbox: in, edit: e, lease: 1}
		leased.advance()
	})[0])

	for range 2 {
		next := in.settle(leased.call, true, nil)
		require.NotNil(t, next)
		assert.Equal(t, 2, next.event.Seq)
	}
	records, err := in.Records(t.Context(), orderID(0))
	require.NoError(t, err)
	assert.Len(t, records[0].Receipts, 1)
	assert.Len(t, records[0].Waiting, 1)
}
