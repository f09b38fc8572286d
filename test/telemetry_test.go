//go:build integration

package test

import (
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"orderflow/test/rig"
)

const (
	shopTrace       = "4bf92f3577b34da6a3ce929d0e0e4736"
	shopSpan        = "00f067aa0ba902b7"
	shopTraceParent = "00-" + shopTrace + "-" + shopSpan + "-01"
)

// spanCollector receives OTLP over HTTP.
type spanCollector struct {
	t     *testing.T
	mu    sync.Mutex
	spans []*tracepb.Span
}

func (c *spanCollector) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the sender was killed
	}
	var export collectorpb.ExportTraceServiceRequest
	assert.Equal(c.t, "/v1/traces", r.URL.Path)
	assert.NoError(c.t, proto.Unmarshal(body, &export))
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range export.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			c.spans = append(c.spans, scope.GetSpans()...)
		}
	}
}

func (c *spanCollector) all() []*tracepb.Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans)
}

// await returns the id and attributes of the span with this name and parent in the shop's trace.
func (c *spanCollector) await(name, parent string) (id string, attributes map[string]string) {
	c.t.Helper()
	rig.Eventually(c.t, func() error {
		spans := c.all()
		for _, span := range spans {
			if span.GetName() == name && hex.EncodeToString(span.GetTraceId()) == shopTrace && hex.EncodeToString(span.GetParentSpanId()) == parent {
				id, attributes = hex.EncodeToString(span.GetSpanId()), map[string]string{}
				for _, a := range span.GetAttributes() {
					attributes[a.GetKey()] = a.GetValue().GetStringValue()
				}
				return nil
			}
		}
		return fmt.Errorf("no span %q below %s among %v", name, parent, spans)
	})
	return id, attributes
}

func exchange(t *testing.T, method, url, body string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Traceparent", shopTraceParent)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Less(t, response.StatusCode, 300, "%s", reply)
	return string(reply)
}

// payInTrace creates an order and pays it within the shop's trace. It returns
// the order, the payment's call and that call's traceparent header.
func payInTrace(t *testing.T, d *rig.Deployment, receiver *rig.Receiver) (*rig.Order, rig.Call, string) {
	var headers sync.Map
	receiver.Answer(func(c rig.Call, r *http.Request) int {
		headers.Store(c.ID, r.Header.Get("Traceparent"))
		return http.StatusOK
	})
	shop := d.Shop()
	o := shop.Plan(1, rig.Paid)[0]
	shop.SendNext(shop.Orders)
	exchange(t, http.MethodPost, d.Client().URL+"/api/orders/"+o.ID()+"/pay", "")
	call := receiver.Await(1, func(c rig.Call) bool { return c.Type == "OrderPaid" && c.Status == http.StatusOK })[0]
	header, _ := headers.Load(call.ID)
	return o, call, header.(string)
}

func awaitMetrics(t *testing.T, r *rig.Replica, lines ...string) (page string) {
	t.Helper()
	rig.Eventually(t, func() error {
		page = exchange(t, http.MethodGet, r.URL+"/metrics", "")
		missing := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.Contains(page, "\n"+line+"\n") })
		return rig.Expect(len(missing) == 0, "%q are not in:\n%s", missing, page)
	})
	return page
}

func TestOneTraceRunsFromRequestToWebhook(t *testing.T) {
	t.Parallel()
	collector := &spanCollector{t: t}
	server := httptest.NewServer(collector)
	t.Cleanup(server.Close)
	d, receiver := withWebhook(t, rig.Settings{
		"telemetry.otlp_endpoint": server.URL, "telemetry.sample_ratio": "1",
	})
	o, call, header := payInTrace(t, d, receiver)

	topic := d.DB.Layout().Topic()
	request, _ := collector.await("POST /api/orders/{id}/pay", shopSpan)
	require.Contains(t, string(call.Body), "00-"+shopTrace+"-"+request+"-01")
	for _, operation := range []string{"create", "send", "process"} {
		_, attributes := collector.await(operation+" "+topic, request)
		require.Subset(t, attributes, map[string]string{
			"messaging.system": "rocketmq", "messaging.destination.name": topic,
			"messaging.rocketmq.message.group": o.ID(), "messaging.message.id": call.EventID,
		})
	}
	process, attributes := collector.await("process "+topic, request)
	require.Equal(t, d.Group("warehouse"), attributes["messaging.consumer.group.name"])
	client, _ := collector.await("POST", process)
	require.Equal(t, "00-"+shopTrace+"-"+client+"-01", header)

	everything := fmt.Sprint(collector.all())
	require.NotContains(t, everything, o.Steps[0].Phone)
	require.NotContains(t, everything, receiver.URL)
}

func TestTraceParentReachesWebhookWithTracingOff(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, nil)
	_, call, header := payInTrace(t, d, receiver)
	require.Equal(t, shopTraceParent, header)
	require.Contains(t, string(call.Body), shopTraceParent)
}

func TestMetricsShowTheTraffic(t *testing.T) {
	t.Parallel()
	d, receiver := withWebhook(t, nil)
	shop := d.Shop()
	orders := shop.Plan(5, rig.Paid)
	refused := orders[0].ID()
	receiver.Refuse(http.StatusUnprocessableEntity, func(c rig.Call) bool { return c.OrderID == refused })
	shop.Send(orders)
	mustPost(d, "/api/orders/"+refused+"/pay", "")
	_, _, err := post(d, "/api/commands", `{"action":"dance"}`)
	require.NoError(t, err)

	pages := awaitMetrics(t, d.Of("")[0],
		`orderflow_ready 1`,
		`orderflow_commands_total{action="create",code="202"} 5`,
		`orderflow_commands_total{action="pay",code="202"} 5`,
		`orderflow_commands_total{action="pay",code="200"} 1`,
		`orderflow_commands_total{action="unknown",code="422"} 1`,
		`orderflow_request_duration_seconds_count{route="POST /api/orders/{id}/pay"} 1`,
		`orderflow_events_published_total 10`,
		`orderflow_outbox_events 0`,
		`orderflow_lag_messages{service="warehouse"} 0`,
		`orderflow_replicas{service="warehouse"} 1`,
		`orderflow_held_orders{reason="parked",service="warehouse"} 1`,
		`orderflow_alert_open{name="orders-parked",service="warehouse"} 1`,
	) + awaitMetrics(t, d.Of("warehouse")[0],
		`orderflow_events_total{outcome="called",service="warehouse"} 8`,
		`orderflow_events_total{outcome="parked",service="warehouse"} 1`,
		`orderflow_event_latency_seconds_count{service="warehouse"} 8`,
		`orderflow_call_duration_seconds_count{result="ok",service="warehouse"} 8`,
		`orderflow_call_duration_seconds_count{result="refused",service="warehouse"} 1`,
	)
	require.Contains(t, pages, "go_goroutines")
	require.NotContains(t, pages, refused)
}
