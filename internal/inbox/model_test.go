package inbox

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"orderflow/internal/config"
	"orderflow/internal/event"
	"orderflow/internal/order"
	"orderflow/internal/service"
	"orderflow/internal/store/storetest"
	"orderflow/internal/telemetry"
)

const modelOrders, modelEvents = 3, 5

var handled = service.Total{Name: "handled"}

// diary keeps the sequence numbers that it has seen, and calls on the even ones.
var diary = service.New(service.Rules[[]int]{
	OwnCalls: true,
	Handle: func(seen *[]int, e event.Event, do *service.Effects) error {
		if *seen = append(*seen, e.Seq); e.Seq%2 == 0 {
			do.CallWebhook(map[string]string{})
		}
		return nil
	},
	Totals: func(seen *[]int, add service.Adder) { add(handled, int64(len(*seen))) },
})

// world is two replicas of one service, and what they should have done.
type world struct {
	test     *testing.T
	address  string
	data     *Store
	replicas [2]*Inbox
	// delivered holds every event that a replica may have stored.
	delivered [modelOrders][modelEvents + 1]bool

	mu     sync.Mutex
	called map[string][]int
	// doomed replicas lose their connection to Redis in their next call.
	doomed [2]bool
}

type callerFunc func(body []byte) error

func (f callerFunc) Call(_ context.Context, _ string, body []byte) error { return f(body) }

// longHistories stands for the producers' store, which has every event of the model.
type longHistories struct{}

func (longHistories) Read(string) (order.Order, error) {
	return order.Order{History: make([]event.Event, modelEvents)}, nil
}

func (w *world) start(i int) {
	db := storetest.Open(w.test, w.address, config.PerOrder)
	w.replicas[i] = New(NewStore(db, w.data.Service), Options{
		Rules: diary, Orders: longHistories{}, Health: telemetry.NewHealth(), Webhook: config.Webhook{Timeout: time.Minute, Concurrency: 4},
		Caller: callerFunc(func(body []byte) error {
			var call struct {
				OrderID string `json:"subject"`
				Seq     int    `json:"orderseq"`
			}
			err := json.Unmarshal(body, &call)
			w.mu.Lock()
			defer w.mu.Unlock()
			if w.called[call.OrderID] = append(w.called[call.OrderID], call.Seq); w.doomed[i] {
				w.crash(i)
			}
			return err
		}),
	})
}

func (w *world) crash(i int) {
	_ = w.replicas[i].db.Close()
	w.replicas[i].abort()
}

func orderID(n int) string { return fmt.Sprint("O", n) }

func message(order, seq int) event.Message {
	m, _ := event.Encode(event.Event{
		ID: event.ID(fmt.Sprint("e", order, "-", seq)), Type: event.OrderShipped, Time: 1, Seq: seq,
		Data: event.Data{OrderID: orderID(order), UserID: "U", Currency: "CNY", PackageID: fmt.Sprint(seq)},
	}, storetest.Env)
	return m
}

// round gives both replicas any events at once. Either may crash in a call, in
// which case, as on a broker, its batch comes again.
func (w *world) round(t *rapid.T) {
	var batches [2][]event.Message
	for i := range batches {
		w.doomed[i] = rapid.IntRange(0, 3).Draw(t, "doom") == 0
		for range rapid.IntRange(0, 6).Draw(t, "size") {
			order, seq := rapid.IntRange(0, modelOrders-1).Draw(t, "order"), rapid.IntRange(1, modelEvents).Draw(t, "seq")
			batches[i], w.delivered[order][seq] = append(batches[i], message(order, seq)), true
		}
	}
	var errs [2]error
	var receivers sync.WaitGroup
	for i, r := range w.replicas {
		receivers.Go(func() { errs[i] = r.Receive(t.Context(), batches[i]); r.gate.awaitIdle(t.Context()) })
	}
	receivers.Wait()

	for i, r := range w.replicas {
		if w.doomed[i] = false; r.aborting.Err() != nil {
			w.start(i)
		}
	}
	w.endLeases(t)
	for i, r := range w.replicas {
		if errs[i] != nil {
			require.NoError(t, r.Receive(t.Context(), batches[i]))
		}
		require.NoError(t, r.resumeDue(t.Context()))
		r.gate.awaitIdle(t.Context())
	}
}

// endLeases stands for the passing of time.
func (w *world) endLeases(t *rapid.T) {
	require.NoError(t, cmp.Or(w.data.update([]string{orderID(0), orderID(1), orderID(2)}, func(_ int, e edit) {
		e.Hold.Due = min(e.Hold.Due, e.tx.Now)
	})...))
}

// check holds the stored state against the model: each order has had exactly
// the events before its first missing one, in sequence.
func (w *world) check(t *rapid.T) {
	var total, early int64
	for order, delivered := range w.delivered {
		var want, wantCalls []int
		for seq := 1; seq <= modelEvents; seq++ {
			if delivered[seq] && len(want) < seq-1 {
				early++
			} else if delivered[seq] {
				if want, total = append(want, seq), total+1; seq%2 == 0 {
					wantCalls = append(wantCalls, seq)
				}
			}
		}
		stored, err := w.data.State(t.Context(), orderID(order))
		require.NoError(t, err)
		got, err := service.State[[]int](stored)
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, wantCalls, slices.Compact(slices.Clone(w.called[orderID(order)])))
	}
	sums, err := w.data.Totals(t.Context(), handled)
	require.NoError(t, err)
	stats, err := w.data.Stats(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int64{total, total, early, 0}, []int64{sums[0], stats.Handled, stats.Early, stats.Waiting})
}

func TestTheInboxFollowsItsModel(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	_, address := storetest.Redis(t)
	db, runs := storetest.Open(t, address, config.PerOrder), 0
	rapid.Check(t, func(rt *rapid.T) {
		runs++
		w := &world{test: t, address: address, data: NewStore(db, fmt.Sprint("s", runs)), called: map[string][]int{}}
		for i := range w.replicas {
			w.start(i)
			defer w.crash(i)
		}
		for range rapid.IntRange(1, 6).Draw(rt, "rounds") {
			w.round(rt)
			w.check(rt)
		}
	})
}
