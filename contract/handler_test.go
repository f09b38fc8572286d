package contract_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/api"
	"orderflow/internal/event"
	"orderflow/internal/inbox"
	"orderflow/internal/order"
	"orderflow/internal/outbox"
	"orderflow/internal/service"
	"orderflow/internal/service/finance"
	"orderflow/internal/service/notification"
	"orderflow/internal/service/points"
	"orderflow/internal/service/warehouse"
	"orderflow/internal/store"
	"orderflow/internal/store/storetest"
	"orderflow/internal/telemetry"
)

// client calls the real handler, and holds each reply against the document.
type client struct {
	document

	handler http.Handler
	// untried holds the routes that have not answered with success yet.
	untried map[string]bool
}

func newClient(t *testing.T, db *store.DB, orders *outbox.Orders, health *telemetry.Health) client {
	mux := http.NewServeMux()
	mux.Handle("/api/", api.New(db, orders, nil))
	health.Routes(mux)
	c := client{openAPI(t), mux, map[string]bool{}}
	paths, _ := c.find("paths")
	for path := range paths {
		methods, _ := c.find("paths", path)
		for method := range methods {
			c.untried[strings.ToUpper(method)+" "+path] = true
		}
	}
	return c
}

// call takes a route as the document spells it, with an optional query.
func (c client) call(route, id, body string, status int) object {
	c.Helper()
	method, target, _ := strings.Cut(route, " ")
	path, _, _ := strings.Cut(target, "?")
	w := httptest.NewRecorder()
	target = strings.NewReplacer("{id}", id, "{sku}", id).Replace(target)
	c.handler.ServeHTTP(w, httptest.NewRequestWithContext(c.Context(), method, target, strings.NewReader(body)))
	require.Equal(c, status, w.Code, "%s: %s", route, w.Body)

	reply := parse[object](c.T, w.Body.Bytes())
	assert.NoError(c, c.validate(reply,
		"paths", path, strings.ToLower(method), "responses", strconv.Itoa(status), "content", w.Header().Get("Content-Type")), route)
	if status < http.StatusBadRequest {
		delete(c.untried, method+" "+path)
	}
	return reply
}

// try sends a route's own example.
func (c client) try(route, id string, status int) {
	c.Helper()
	method, path, _ := strings.Cut(route, " ")
	media, _ := c.find("paths", path, strings.ToLower(method), "requestBody", "content", "application/json")
	c.call(route, id, string(marshal(c.T, media["example"])), status)
}

// deliver hands an order's events to the services, in place of the broker.
func deliver(t *testing.T, db *store.DB, orders *outbox.Orders, orderID string) {
	found, err := orders.Get(t.Context(), orderID)
	require.NoError(t, err)
	texts, err := notification.LoadTexts("en", nil)
	require.NoError(t, err)
	for name, rules := range map[string]service.Service{
		finance.Name: finance.New(), notification.Name: notification.New(texts),
		points.Name: points.New(func(string) int64 { return 100 }), warehouse.Name: warehouse.New(),
	} {
		in := inbox.New(inbox.NewStore(db, name), inbox.Options{Rules: rules, Health: telemetry.NewHealth()})
		for _, e := range found[0].Events() {
			m, err := event.Encode(e, storetest.Env)
			require.NoError(t, err)
			require.NoError(t, in.Receive(t.Context(), []event.Message{m}))
		}
	}
}

func TestEveryRouteAnswersAsDocumented(t *testing.T) {
	db := storetest.New(t)
	orders := outbox.NewOrders(db, 100)
	c := newClient(t, db, orders, telemetry.NewHealth())
	const id, user = "O10001", "U10001"

	c.try("POST /api/orders", "", 202)
	c.try("POST /api/orders", "", 200)
	for _, action := range []string{"amend", "pay", "events", "overpay", "ship", "refund", "receive"} {
		c.try("POST /api/orders/{id}/"+action, id, 202)
	}
	for _, action := range []string{"cancel", "close"} {
		c.call("POST /api/orders", "", `{"orderId":"`+action+`","userId":7,"payAmount":1}`, 202)
		c.try("POST /api/orders/{id}/"+action, action, 202)
	}
	c.try("POST /api/commands", "", 200)
	c.call("POST /api/commands?backfill=true", "", `{"action":"pay","orderId":"unknown"}`, 200)
	c.try("PUT /api/stock/{sku}", "TEA-1", 200)

	deliver(t, db, orders, id)
	c.call("GET /api/orders/{id}", id, "", 200)
	assert.NotEmpty(t, c.call("GET /api/orders/{id}/fulfilment", id, "", 200)["items"])
	c.call("GET /api/users/{id}/points", user, "", 200)
	assert.NotEmpty(t, c.call("GET /api/users/{id}/messages?limit=1", user, "", 200)["next"])
	c.call("GET /api/users/{id}/messages", "nobody", "", 200)
	c.call("GET /api/stock/{sku}", "TEA-1", "", 200)
	assert.NotEmpty(t, c.call("GET /api/ledger", "", "", 200)["currencies"])
	c.call("GET /healthz", "", "", 200)
	c.call("GET /readyz", "", "", 200)

	// Only the running producer has these two.
	assert.Equal(t, map[string]bool{"GET /metrics": true, "GET /openapi.json": true}, c.untried)
}

func TestRefusalsAreAsDocumented(t *testing.T) {
	db, health := storetest.New(t), telemetry.NewHealth()
	c := newClient(t, db, outbox.NewOrders(db, 2), health)
	c.try("POST /api/orders", "", 202)

	c.call("POST /api/orders", "", `{`, 400)
	c.call("POST /api/orders", "", strings.Repeat(" ", order.MaxCommandSize+1), 413)
	c.call("POST /api/orders", "", `{"colour":"red"}`, 422)
	c.try("POST /api/orders/{id}/pay", "unknown", 404)
	c.try("POST /api/orders/{id}/ship", "O10001", 409)
	c.call("POST /api/commands?backfill=maybe", "", `[]`, 422)
	c.call("GET /api/orders/{id}", "unknown", "", 404)
	c.call("GET /api/orders/{id}/fulfilment", "unknown", "", 404)
	c.call("GET /api/users/{id}/messages?limit=501", "U1", "", 422)
	c.call("PUT /api/stock/{sku}", "A", `{}`, 422)

	c.try("POST /api/orders/{id}/pay", "O10001", 202) // fills the outbox
	c.try("POST /api/orders/{id}/ship", "O10001", 503)
	health.Starting("RocketMQ")
	c.call("GET /readyz", "", "", 503)
}
