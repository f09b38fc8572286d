package event_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
)

const paid = `{"specversion":"1.0","id":"evt_1","source":"/orderflow/dev","type":"OrderPaid","subject":"O10001",` +
	`"time":"2027-01-02T06:00:00.123Z","orderseq":2,"dataversion":1,` +
	`"data":{"orderId":"O10001","userId":"U10001","payAmount":19900,"currency":"CNY"}}`

func decode(oldNew ...string) (event.Received, error) {
	return event.Decoder{Env: "dev"}.Decode(event.Message{Body: []byte(strings.NewReplacer(oldNew...).Replace(paid))})
}

func TestAnEventSurvivesTheWire(t *testing.T) {
	received, err := decode()
	require.NoError(t, err)
	assert.Equal(t, event.Event{
		ID: "evt_1", Type: event.OrderPaid, Time: 1798869600123, Seq: 2,
		Data: event.Data{OrderID: "O10001", UserID: "U10001", PayAmount: 19900, Currency: "CNY"},
	}, received.Event)

	message, err := event.Encode(received.Event, "dev")
	require.NoError(t, err)
	assert.Equal(t, event.Message{ID: "evt_1", Tag: "OrderPaid", Key: "O10001", Body: []byte(paid)}, message)
}

func TestTheDataMayComeBeforeItsVersion(t *testing.T) {
	want, err := decode()
	require.NoError(t, err)
	got, err := decode(`"dataversion":1,`, "", "}}", `},"dataversion":1}`)
	require.NoError(t, err)
	assert.Equal(t, want, got)

	_, err = decode(`"dataversion":1,`, "", "}}", `},"dataversion":1}`, "19900", "199.5")
	require.ErrorContains(t, err, "data.payAmount must be a whole number")
	got, err = decode(`"dataversion":1,`, "", "}}", `},"dataversion":2}`, "19900", "199.5")
	require.NoError(t, err)
	assert.False(t, got.Known())
}

func TestAnUnusableMessageSaysWhy(t *testing.T) {
	for want, change := range map[string][]string{
		"the body is empty":                     {paid, ""},
		"invalid JSON at byte":                  {`"data":`, `"data"`},
		"subject must hold the order id":        {`"subject":"O10001",`, ""},
		"orderseq must be 1 or more":            {`"orderseq":2,`, ""},
		"payAmount must be a whole number":      {"19900", "199.5"},
		"payAmount must be from 0":              {"19900", "-1"},
		"orderId differs from the event's subj": {`"orderId":"O10001"`, `"orderId":"O2"`},
		"packageId is required":                 {"OrderPaid", "OrderShipped"},
	} {
		_, err := decode(change...)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnotherEnvironmentsEventIsNotJudged(t *testing.T) {
	_, err := decode("/dev", "/test", `"orderseq":2`, `"orderseq":"two"`)
	assert.ErrorIs(t, err, event.ErrOtherEnv)
}

func TestANewerEventIsPlacedButNotRead(t *testing.T) {
	received, err := decode(`"dataversion":1`, `"dataversion":2`, "19900", `{"value":"199.00"}`)
	require.NoError(t, err)
	assert.False(t, received.Known())
	assert.Equal(t, event.Data{OrderID: "O10001"}, received.Data)
}

func TestIDsAreStoredWithoutLoss(t *testing.T) {
	ours := event.NewID()
	for _, id := range []event.ID{ours, "evt_" + event.ID(strings.ToUpper(string(ours[4:]))), "evt_1", "\x01sixteen-bytes-xx", ""} {
		stored, err := id.MarshalBinary()
		require.NoError(t, err)
		var back event.ID
		require.NoError(t, back.UnmarshalBinary(stored))
		assert.Equal(t, id, back)
	}
}

func TestAWebhookGetsUnknownFieldsButNoPhone(t *testing.T) {
	body := []byte(`{"id":"e","new":[1],"data":{"phone":"138","big":12345678901234567890}}`)
	got, err := event.ForWebhook(body, map[string]string{"text": `"hi"`})
	require.NoError(t, err)
	assert.Equal(t, `{"data":{"big":12345678901234567890,"text":"\"hi\""},"id":"e","new":[1]}`, string(got))
}

func TestAmountsAreWrittenInTheirCurrency(t *testing.T) {
	assert.Equal(t, "199.05", event.FormatAmount(19905, "CNY"))
	assert.Equal(t, "19905", event.FormatAmount(19905, "JPY"))
	assert.Equal(t, "0.005", event.FormatAmount(5, "KWD"))
}
