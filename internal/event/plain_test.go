package event_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/event"
)

const storedAt = event.Time(1800000000000)

func decodePlain(major bool, tag, key, body string) (event.Received, error) {
	decoder := event.Decoder{Env: "dev", PlainForm: &event.PlainForm{Major: major, Currency: "CNY"}}
	return decoder.Decode(event.Message{Tag: tag, Key: key, Body: []byte(body), Stored: storedAt})
}

func TestAnAmountMustFitItsStatedUnit(t *testing.T) {
	const refused = -1
	for _, c := range []struct {
		major            bool
		currency, amount string
		want             int64
	}{
		{false, "CNY", `19900`, 19900}, {false, "CNY", `"19900"`, 19900}, {false, "CNY", `199.00`, refused}, {false, "CNY", `-1`, refused},
		{true, "CNY", `199`, 19900}, {true, "CNY", `"0.29"`, 29}, {true, "CNY", `1.99E+2`, 19900}, {true, "CNY", `199.000`, 19900},
		{true, "CNY", `0.001`, refused}, {true, "KWD", `0.001`, 1}, {true, "JPY", `1.5`, refused}, {true, "CNY", `1e99`, refused},
		{true, "CNY", `"1,990"`, refused}, {true, "CNY", `"010"`, 1000},
	} {
		r, err := decodePlain(c.major, "CREATED", "O1", `{"currency":"`+c.currency+`","payAmount":`+c.amount+`}`)
		if c.want == refused {
			assert.ErrorContains(t, err, "payAmount", c)
			continue
		}
		require.NoError(t, err, c)
		got, _, err := r.Plain.Amounts(c.currency)
		require.NoError(t, err)
		assert.Equal(t, c.want, *got, c)
	}
}

func TestTheOrderIDComesFromTheBodyOrTheOnlyKey(t *testing.T) {
	for want, c := range map[string][2]string{
		"12345678901234567890": {"other", `{"order_id":12345678901234567890}`},
		"O1":                   {"e1 O1", `{"eventId":"e1","orderId":null}`},
	} {
		r, err := decodePlain(false, "order_paid", c[0], c[1])
		require.NoError(t, err)
		assert.Equal(t, []any{event.OrderPaid, want}, []any{r.Type, r.Data.OrderID})
	}
	_, err := decodePlain(false, "PAID", "O1 U1", `{}`)
	assert.ErrorContains(t, err, "has 2 keys")
}

func TestOnlyAnExactTimeIsTaken(t *testing.T) {
	for text, want := range map[string]event.Time{
		`1798869600123`: 1798869600123, `"2027-01-02T14:00:00.123+08:00"`: 1798869600123, `"2027-01-02T06:00:00.123+0000"`: 1798869600123,
		`"2027-01-02 14:00:00"`: storedAt, `1798869600`: storedAt, `[2027,1,2]`: storedAt,
	} {
		r, err := decodePlain(false, "PAID", "O1", `{"time":`+text+`}`)
		require.NoError(t, err)
		assert.Equal(t, want, r.Time, text)
	}
}
