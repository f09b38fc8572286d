package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/config"
	"orderflow/internal/outbox"
	"orderflow/internal/service/warehouse"
	"orderflow/internal/store"
	"orderflow/internal/store/storetest"
	"orderflow/internal/web"
)

const sample = `{"orderId":"O1","userId":"U1","payAmount":19900}`

type fixture struct {
	*testing.T

	db      *store.DB
	handler http.Handler
}

func serve(t *testing.T, db *store.DB, outboxLimit int64) fixture {
	return fixture{t, db, api.New(db, outbox.NewOrders(db, outboxLimit), nil)}
}

func (f fixture) do(request, body string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(request, " ")
	w := httptest.NewRecorder()
	f.handler.ServeHTTP(w, httptest.NewRequestWithContext(f.Context(), method, path, strings.NewReader(body)))
	return w
}

func decode[T any](f fixture, w *httptest.ResponseRecorder) (reply T) {
	require.NoError(f, json.Unmarshal(w.Body.Bytes(), &reply), w.Body.String())
	return reply
}

func (f fixture) outboxSize() int64 {
	backlog, err := outbox.NewOrders(f.db, 0).Measure(f.Context())
	require.NoError(f, err)
	return backlog.Events
}

func TestBadInputGetsAClearErrorAndChangesNothing(t *testing.T) {
	f := serve(t, storetest.New(t), 100)
	require.Equal(t, http.StatusAccepted, f.do("POST /api/orders", sample).Code)
	order := func(fields string) string { return `{"orderId":"O2","userId":"U1",` + fields + `}` }
	const create = "POST /api/orders"
	for _, c := range []struct {
		request, body string
		status        int
		detail        string
	}{
		{create, `{"orderId":`, 400, "invalid JSON"},
		{create, order(`"payAmount":1,"payAmount":2`), 400, "duplicate"},
		{create, order(`"payAmount":1,"phone":"` + "\xff" + `"`), 400, "UTF-8"},
		{create, sample + sample, 400, "invalid JSON"},
		{create, `[1]`, 422, "the body must be a JSON object"},
		{create, order(`"items":` + strings.Repeat("[", 500_000)), 422, "items[0] must be a JSON object"},
		{"POST /api/commands", strings.Repeat("[", 500_000), 400, "exceeded max depth"},
		{create, ``, 422, "orderId is required"},
		{create, order(`"currency":"CNY"`), 422, "payAmount is required"},
		{create, order(`"payAmount":199.00`), 422, "payAmount must be a whole number"},
		{create, order(`"payAmount":"199.00"`), 422, "payAmount must be a whole number"},
		{create, order(`"payAmount":-1`), 422, "payAmount must be from 0"},
		{create, order(`"payAmount":99999999999999999999`), 422, "payAmount is too large"},
		{create, order(`"payamount":1`), 422, "payamount is not a known field; the shop's own fields go in metadata"},
		{create, order(`"payAmount":1,"refundId":"R"`), 422, "refundId is not a field of create"},
		{create, order(`"payAmount":1,"currency":"yuan"`), 422, "currency must be a three-letter code"},
		{create, order(`"payAmount":1,"payBy":"2027-01-02 14:00"`), 422, "payBy must be a time with a zone"},
		{create, order(`"payAmount":1,"items":[{"sku":"A"}]`), 422, "items[0].quantity must be from 1"},
		{create, order(`"payAmount":1,"items":[{"sku":true}]`), 422, "items[0].sku must be text or a whole number"},
		{create, order(`"payAmount":1,"items":[` + strings.Repeat(`{},`, 1000) + `{}]`), 422, "items has more than 1000"},
		{create, `{"orderId":"O 2","userId":"U1","payAmount":1}`, 422, "orderId must not contain spaces"},
		{create, `{"orderId":"O\u00012","userId":"U1","payAmount":1}`, 422, "control"},
		{create, `{"orderId":2.027e12,"userId":"U1","payAmount":1}`, 422, "orderId must be text or a whole number"},
		{create, `{"orderId":"` + strings.Repeat("9", 129) + `"}`, 422, "longer than 128"},
		{create, order(`"phone":"` + strings.Repeat("9", 1<<20) + `"`), 413, "larger than 1048576"},
		{create + "?wait=forever", order(`"payAmount":1`), 422, "wait must be"},
		{create, `{"orderId":"O1","userId":"U1","payAmount":1}`, 409, "different payAmount; the order's status is created"},
		{"POST /api/orders/O1/pay", `{"payAmount":0}`, 409, "the order is for 19900"},
		{"POST /api/orders/O1/pay", `{"orderId":"O2"}`, 422, "orderId differs from the URL"},
		{"POST /api/orders/O1/ship", `{"packageId":"P"}`, 409, "status is created"},
		{"POST /api/orders/O1/ship", `{"packageId":"P","items":[]}`, 422, "items is empty"},
		{"POST /api/orders/O1/refund", `{"refundId":"R","amount":0}`, 422, "amount must be above 0"},
		{"POST /api/orders/O1/refund", `{"refundId":"R","amount":null}`, 422, "amount is null"},
		{"POST /api/orders/O1/refund", `{"refundId":"R","amount":""}`, 422, "amount must be a whole number"},
		{"POST /api/orders/O1/ship", `{"packageId":"P","items":null}`, 422, "items is null"},
		{"POST /api/orders/O1/refund", `{"refundId":"R","items":[{"sku":"A","quantity":1}]}`, 422, "amount is required with items"},
		{"POST /api/orders/O1/refund", `{"refundId":"R","restock":true}`, 422, "restock needs items"},
		{"POST /api/orders/O1/refund", `{"refundId":"R","paymentId":"P","restock":true}`, 422, "paymentId returns an overpayment"},
		{"POST /api/orders/O1/refund", `{"refundId":"R","paymentId":"P","amount":0}`, 422, "amount must be above 0"},
		{"POST /api/orders/O1/overpay", `{"paymentId":"P"}`, 422, "amount is required"},
		{"POST /api/orders/O1/pay", `{"payAmount":1}`, 409, "the order is for 19900"},
		{"POST /api/orders/O1/amend", `{"amendId":"A","metadata":{"a":1}}`, 422, "payAmount is required, unless items or payBy"},
		{"POST /api/orders/O1/amend", `{"amendId":"A","items":[]}`, 422, "items is empty"},
		{"POST /api/orders/O1/events", `{"type":"OrderMoved"}`, 422, "ref is required"},
		{"POST /api/orders/O1/events", `{"type":"OrderPaid","ref":1}`, 422, "type is a name of Orderflow's event OrderPaid"},
		{"POST /api/orders/O1/events", `{"type":"order_overpaid","ref":1}`, 422, "type is a name of Orderflow's event OrderOverpaid"},
		{"POST /api/orders/O1/events", `{"type":"A || B","ref":1}`, 422, "type must be up to 64"},
		{"POST /api/orders/O2/events", `{"type":"OrderMoved","ref":1}`, 404, "no such order"},
		{create, order(`"payAmount":1,"currency":"RMB"`), 422, "the yuan is CNY"},
		{create, order(`"payAmount":1,"payOnDelivery":"maybe"`), 422, "payOnDelivery must be true or false"},
		{create, order(`"payAmount":1,"payOnDelivery":true,"payBy":"2027-01-02T06:00:00Z"`), 422, "payBy cannot go with payOnDelivery"},
		{create, order(`"payAmount":1,"items":[{"sku":"A","quantity":"1.000"}]`), 422, "items[0].quantity must be a whole number"},
		{create, order(`"payAmount":1,"items":[{"sku":"A","quantity":1,"price":1}]`), 422, "items[0].price is not a known field; the shop's own"},
		{create, order(`"payAmount":1,"items":[{"sku":"A","quantity":1e9,"metadata":{}}]`), 422, "items[0].quantity must be a whole number"},
		{create, order(`"payAmount":1,"items":[{"sku":"A","quantity":1000000000,"metadata":{}},{"sku":"A","quantity":1}]`), 422, "quantity must be from"},
		{create, order(`"payAmount":1,"metadata":"text"`), 422, "metadata must be a JSON object"},
		{create, order(`"payAmount":1,"metadata":{"a":"` + strings.Repeat("x", 16<<10) + `"}`), 422, "metadata is larger than 16384 bytes"},
		{create, order(`"items":[{"metadata":` + strings.Repeat(`{"a":`, 33) + "1" + strings.Repeat("}", 33) + `}]`), 422, "items[0].metadata has more than 32 levels"},
		{"POST /api/orders/O2/pay", ``, 404, "no such order"},
		{"GET /api/orders/O2", ``, 404, "no such order"},
		{"GET /api/orders/O1/pay", ``, 405, "takes POST"},
		{"GET /api/nothing", ``, 404, "no such route"},
		{"GET /api/users/U1/messages?limit=0", ``, 422, "limit must be"},
		{"GET /api/users/U1/messages?cursor=*", ``, 422, "cursor must be"},
		{"PUT /api/stock/A", `{}`, 422, "onHand is required"},
		{"POST /api/commands", `[{"action":"pay","orderId":"O1"},`, 400, "line 1: invalid JSON"},
		{"POST /api/commands", strings.Repeat(`{"action":"pay","orderId":"O1"}`+"\n", 5001), 413, "at most 5000"},
	} {
		w := f.do(c.request, c.body)
		name := fmt.Sprintf("%s %.80s", c.request, c.body)
		assert.Equal(t, c.status, w.Code, name)
		assert.Equal(t, "application/problem+json", w.Header().Get("Content-Type"), name)
		assert.Contains(t, decode[web.Problem](f, w).Detail, c.detail, name)
	}
	assert.EqualValues(t, 1, f.outboxSize())
}

func TestIDsAreTextWhateverTheyHold(t *testing.T) {
	f := serve(t, storetest.New(t), 100)
	for id, path := range map[string]string{
		`123456789012345678901234567890`: "123456789012345678901234567890",
		`"{a}:订单/1?%"`:                   "%7Ba%7D:%E8%AE%A2%E5%8D%95%2F1%3F%25",
	} {
		require.Equal(t, 202, f.do("POST /api/orders", "\ufeff"+`{"orderId":`+id+`,"userId":7,"payAmount":0}`).Code)
		require.Equal(t, 202, f.do("POST /api/orders/"+path+"/pay", "").Code)
		got := decode[api.Order](f, f.do("GET /api/orders/"+path, ""))
		assert.Equal(t, []any{strings.Trim(id, `"`), "7", 2}, []any{got.OrderID, got.UserID, got.Sequence})
	}
}

func TestOrdinarySpellingsGiveTheSameOrder(t *testing.T) {
	f := serve(t, storetest.New(t), 100)
	life := func(id, create, pay string) api.Order {
		require.Equal(t, 202, f.do("POST /api/orders", `{"orderId":"`+id+`",`+create+`}`).Code)
		require.Equal(t, 202, f.do("POST /api/orders/"+id+"/pay", pay).Code)
		o := decode[api.Order](f, f.do("GET /api/orders/"+id, ""))
		o.OrderID, o.Events = "", nil
		return o
	}
	assert.Equal(t,
		life("clean", `"userId":"7","payAmount":19900,"items":[{"sku":"A","quantity":4}],"payOnDelivery":true,"occurredAt":"2027-01-02T06:00:00Z"`, `{}`),
		life("typed", `"action":"Create","userId":7,"payAmount":"19900","items":[{"sku":"A","quantity":"2","metadata":[]},{"sku":"A","quantity":2.0}],
			"payOnDelivery":"True","occurredAt":"2027-01-02 14:00:00+0800","phone":"","payBy":null,"refundId":null,"metadata":null`, `[]`))
	assert.EqualValues(t, 10, decode[warehouse.Stock](f, f.do("PUT /api/stock/A", `{"onHand":"10"}`)).OnHand)
}

func TestAnInvalidTraceParentIsIgnored(t *testing.T) {
	f := serve(t, storetest.New(t), 100)
	const valid = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	for header, want := range map[string]string{
		valid: valid,
		"00-00000000000000000000000000000000-00f067aa0ba902b7-01": "",
		"00-4bf92f3577b34da6a3ce929d0e0e4736-0000000000000000-01": "",
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/api/orders", strings.NewReader(strings.Replace(sample, "O1", header, 1)))
		request.Header.Set("Traceparent", header)
		f.handler.ServeHTTP(httptest.NewRecorder(), request)
		stored, err := outbox.NewOrders(f.db, 0).Get(t.Context(), header)
		require.NoError(t, err)
		assert.Equal(t, want, stored[0].Event(0).TraceParent)
	}
}

func TestEachCommandOfAListHasItsOwnResult(t *testing.T) {
	f := serve(t, storetest.New(t), 100)
	w := f.do("POST /api/commands", `{"action":"pay","orderId":"O1"}
{"action":"create","orderId":"O1","userId":"U1","payAmount":1}
{broken
{"action":"pay","orderId":"O1"}
{"action":"pay","orderId":"O1"}
{"action":"cancel","orderId":"O1"}
{"action":"fly","orderId":"O1"}`)
	require.Equal(t, http.StatusOK, w.Code)
	results := decode[api.Results](f, w).Results
	var codes []int
	for _, r := range results {
		codes = append(codes, r.Code)
	}
	assert.Equal(t, []int{404, 202, 400, 202, 200, 409, 422}, codes)
	assert.Equal(t, results[3].EventID, results[4].EventID)
	assert.EqualValues(t, 2, f.outboxSize())
}

func TestAFullOutboxRefusesNewEventsButKnowsRepeats(t *testing.T) {
	f := serve(t, storetest.New(t), 1)
	require.Equal(t, 202, f.do("POST /api/orders", sample).Code)
	w := f.do("POST /api/orders/O1/pay", "")
	assert.Equal(t, 503, w.Code)
	assert.NotEmpty(t, w.Header().Get("Retry-After"))
	assert.Equal(t, 200, f.do("POST /api/orders", sample).Code)
}

func TestWithoutRedisEveryRouteSaysToRetry(t *testing.T) {
	redis, address := storetest.Redis(t)
	f := serve(t, storetest.Open(t, address, config.PerOrder), 100)
	redis.Kill()
	for request, body := range map[string]string{
		"POST /api/orders": sample, "POST /api/commands": `{"action":"pay","orderId":"O1"}`, "GET /api/users/U1/points": "",
	} {
		w := f.do(request, body)
		assert.Equal(t, 503, w.Code, request)
		assert.NotEmpty(t, w.Header().Get("Retry-After"), request)
	}
}
