package rig

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const secret = "whsec_dGhlIHRlc3RzJyBvd24gc2VjcmV0"

// Call is a webhook call that had a good signature.
type Call struct {
	ID     string `json:"-"`
	Body   []byte `json:"-"`
	Status int    `json:"-"` // 0 until it is answered
	// Attempt counts the calls with this ID, from 1.
	Attempt int `json:"-"`

	EventID string `json:"id"`
	Type    string `json:"type"`
	OrderID string `json:"subject"`
	Seq     int    `json:"orderseq"`
}

// Answer decides a call's status. It may block.
type Answer func(call Call, r *http.Request) int

// Receiver is an outside system.
type Receiver struct {
	URL string

	t        testing.TB
	verifier *standardwebhooks.Webhook
	mu       sync.Mutex
	answer   Answer
	calls    []Call
	attempts map[string]int
}

// NewReceiver starts a receiver that accepts everything.
func NewReceiver(t testing.TB) *Receiver {
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	r := &Receiver{t: t, verifier: verifier, attempts: map[string]int{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// As adds the settings that make the receiver the webhook under key, such as
// "services.points" or "alerts".
func (r *Receiver) As(key string, settings Settings) Settings {
	if settings == nil {
		settings = Settings{}
	}
	settings[key+".webhook.url"], settings[key+".webhook.secret"] = r.URL, secret
	return settings
}

// Answer sets how calls are answered; nil accepts them.
func (r *Receiver) Answer(answer Answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = answer
}

// Refuse answers the calls that match with a status, and accepts the others.
func (r *Receiver) Refuse(status int, match func(Call) bool) {
	r.Answer(func(c Call, _ *http.Request) int {
		if match(c) {
			return status
		}
		return http.StatusOK
	})
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return // the caller was killed
	}
	call := Call{ID: request.Header.Get("Webhook-Id"), Body: body}
	assert.NoError(r.t, r.verifier.Verify(body, request.Header))
	assert.NoError(r.t, json.Unmarshal(body, &call))

	r.mu.Lock()
	r.attempts[call.ID]++
	call.Attempt = r.attempts[call.ID]
	place, answer := len(r.calls), r.answer
	r.calls = append(r.calls, call)
	r.mu.Unlock()

	status := http.StatusOK
	if answer != nil {
		status = answer(call, request)
	}
	r.mu.Lock()
	r.calls[place].Status = status
	r.mu.Unlock()
	w.WriteHeader(status)
}

// Calls returns the calls so far, in the order of their arrival.
func (r *Receiver) Calls() []Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls)
}

// Await waits until n calls match, and returns those.
func (r *Receiver) Await(n int, match func(Call) bool) (calls []Call) {
	r.t.Helper()
	Eventually(r.t, func() error {
		calls = slices.DeleteFunc(r.Calls(), func(c Call) bool { return !match(c) })
		return Expect(len(calls) >= n, "%d calls match, not %d", len(calls), n)
	})
	return calls
}

// Check requires that each of the orders' events was accepted, in sequence and
// always under one id of its own. It returns how many were accepted again.
func (r *Receiver) Check(orders []*Order) (repeats int) {
	r.t.Helper()
	accepted, idOf, eventOf := map[string][]string{}, map[string]string{}, map[string]string{}
	for _, c := range r.Calls() {
		if id, seen := idOf[c.EventID]; seen && id != c.ID || !seen && eventOf[c.ID] != "" {
			require.FailNow(r.t, fmt.Sprintf("event %s came under a wrong webhook-id", c.EventID))
		}
		idOf[c.EventID], eventOf[c.ID] = c.ID, c.EventID
		switch done := accepted[c.OrderID]; {
		case c.Seq > len(done)+1:
			require.FailNow(r.t, fmt.Sprintf("event %d of %s was called before event %d was accepted", c.Seq, c.OrderID, len(done)+1))
		case c.Status == http.StatusOK && c.Seq <= len(done):
			repeats++
		case c.Status == http.StatusOK:
			accepted[c.OrderID] = append(done, c.EventID)
		}
	}
	for _, o := range orders {
		require.Equal(r.t, o.EventIDs, accepted[o.ID()], "the calls for order %s", o.ID())
	}
	return repeats
}
