package console

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/ops"
)

func TestPhonesAreMasked(t *testing.T) {
	for text, want := range map[string]string{
		`{"phone":"+8613800138000"}`:    `{"phone":"+•••••••••••00"}`,
		`{\"mobile\": 110}`:             `{\"mobile\": •••}`,
		`{"phone":"+86138`:              `{"phone":"+•••••`,
		"no route to (555) 555-0123.":   "no route to (•••) •••-••23.",
		"号码13800138000无效":               "号码•••••••••00无效",
		"tel06.12.34.56.78":             "tel••.••.••.••.78",
		"422 for O10000001, paid 19900": "422 for O10000001, paid 19900",
	} {
		assert.Equal(t, want, maskPhones(text))
	}
	const harmless = "evt_01234567-1234-4234-8234-123456789012 at 2027-01-02T06:00:00.123Z from 127.0.0.1:6379"
	assert.Equal(t, harmless, maskPhones(harmless))
}

func TestASessionEndsWithItsTimeOrItsToken(t *testing.T) {
	now := time.Now()
	cookie := seal("token", "美: a;b", now.Add(time.Hour))
	name, ok := unseal("token", cookie, now)
	assert.True(t, ok)
	assert.Equal(t, "美: a;b", name)

	_, late := unseal("token", cookie, now.Add(2*time.Hour))
	_, otherToken := unseal("other", cookie, now)
	_, changed := unseal("token", "9"+cookie, now)
	_, empty := unseal("token", "", now)
	assert.Equal(t, [4]bool{}, [4]bool{late, otherToken, changed, empty})
}

func TestFormsLeadOnlyToOwnPages(t *testing.T) {
	assert.Equal(t, "/order?id=O1", ownPage("//other.example/order?id=O1").String())
	assert.Equal(t, "/", ownPage(`/\other.example`).String())
}

func TestAGroupCoversExactlyItsCause(t *testing.T) {
	group := target{Cause: digest("answered 4"), Seen: 10}
	assert.True(t, group.covers(ops.Case{Cause: "answered 4", Since: 10}))
	assert.False(t, group.covers(ops.Case{Cause: "answered 422", Since: 10}))
	assert.False(t, group.covers(ops.Case{Cause: "answered 4", Since: 11}))
}

func TestChartsShowDifferencesWithinAWindow(t *testing.T) {
	var h history
	add := func(second, handled int64) {
		stats := inbox.Stats{Handled: handled, LatencyMs: 40 * handled}
		h.add(ops.Status{Time: event.Time(1000 * second), Services: []ops.ServiceStatus{{Name: "points", Stats: stats, Lag: 7}}})
	}
	for second := range int64(1000) {
		add(second, 50*second)
	}
	assert.Len(t, h.samples, int(chartWindow.Seconds())+1)
	charts := chartsOf("points", h.samples)
	assert.Equal(t, []string{"50/s", "7", "40ms"}, []string{charts[0].Now, charts[1].Now, charts[2].Now})

	add(1000, 0) // Redis was restored
	add(1001, 5)
	throughput := chartsOf("points", h.samples)[0]
	assert.Equal(t, "5/s", throughput.Now)
	assert.Equal(t, 2, strings.Count(throughput.Line, "M"), "the line has a gap")
}
