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
		"amount must be from 0":                 {"OrderPaid", "OrderRefunded", `"CNY"`, `"CNY","refundId":"R"`},
		"ownevent cannot be set":                {`"orderseq"`, `"ownevent":true,"orderseq"`},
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

func TestOnlyAMarkedEventIsTheShopsOwn(t *testing.T) {
	change := []string{"OrderPaid", "OrderMoved", `"CNY"`, `"CNY","ref":"1"`}
	received, err := decode(change...)
	require.NoError(t, err)
	assert.False(t, received.Known())
	received, err = decode(append(change, "}}", `},"ownevent":true}`)...)
	require.NoError(t, err)
	assert.True(t, received.Known() && received.Own())
}

// Stored events leave their ids out, so another result here would change them all.
func TestADerivedIDNeverChanges(t *testing.T) {
	assert.EqualValues(t, "evt_9f2ba18d-57a1-8345-a6cf-52a55a0ba648", event.DeriveID("dev", "O1", event.Key{Type: event.OrderRefunded, Ref: "R1"}))
}

func TestTimesAreReadAsLibrariesWriteThem(t *testing.T) {
	for _, text := range []string{
		"2027-01-02T06:00:00Z", "2027-01-02t06:00:00z", "2027-01-02T14:00:00+0800", "2027-01-02 14:00:00+08", "2027-01-02 14:00:00.000 +0800",
		"2027-01-02T14:00+08:00[Asia/Shanghai]", "2027-01-02 00:30:00-0530",
	} {
		got, err := event.ParseTime(text)
		require.NoError(t, err, text)
		assert.EqualValues(t, 1798869600000, got, text)
	}
	for _, text := range []string{"2027-01-02 14:00:00", "2027-01-02", "2027-01-02 14:00:00 CST", "2027-02-30 14:00:00+08"} {
		_, err := event.ParseTime(text)
		assert.ErrorContains(t, err, "with a zone", text)
	}
}

func TestIDsAreStoredWithoutLoss(t *testing.T) {
	ours := event.DeriveID("dev", "O1", event.Key{Type: event.OrderPaid})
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
	got, err := event.ForWebhook(body, event.Call{Order: event.Snapshot{Status: "paid"}, Fields: map[string]string{"text": `"hi"`}})
	require.NoError(t, err)
	assert.Equal(t, `{"data":{"big":12345678901234567890,"order":{"status":"paid","unshipped":[],"refunded":0,"metadata":{},"events":{}},`+
		`"text":"\"hi\""},"id":"e","new":[1]}`, string(got))
}

func TestAmountsAreWrittenInTheirCurrency(t *testing.T) {
	assert.Equal(t, "199.05", event.FormatAmount(19905, "CNY"))
	assert.Equal(t, "19905", event.FormatAmount(19905, "JPY"))
	assert.Equal(t, "0.005", event.FormatAmount(5, "KWD"))
}
