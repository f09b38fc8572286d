package telemetry

import (
	"context"
	"encoding/base64"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"orderflow/internal/config"
)

const (
	tracesPath   = "/v1/traces"
	flushTimeout = 3 * time.Second
	// maxQueuedSpans holds the create and send spans of the largest request.
	// More are dropped, so that a slow collector never slows events.
	maxQueuedSpans = 16384
)

// StartTracing turns tracing on for this process, if the settings name an
// endpoint. Stop sends the spans that are left.
func StartTracing(ctx context.Context, cfg *config.Config, role, instance string) (stop func(), err error) {
	if cfg.Telemetry.OTLPEndpoint == "" {
		return func() {}, nil
	}
	target, headers, err := parseEndpoint(cfg.Telemetry.OTLPEndpoint)
	if err != nil {
		return nil, err
	}
	options := []otlptracehttp.Option{otlptracehttp.WithEndpointURL(target)}
	if headers != nil { // or else OTEL_EXPORTER_OTLP_HEADERS applies
		options = append(options, otlptracehttp.WithHeaders(headers))
	}
	exporter, err := otlptracehttp.New(ctx, options...)
	if err != nil {
		return nil, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) {
		slog.Warn("lost spans", "error", strings.ReplaceAll(err.Error(), target, "telemetry.otlp_endpoint")) // its path may hold a token
	}))
	provider := sdktrace.NewTracerProvider(
		sdktrace.WithBatcher(exporter, sdktrace.WithMaxQueueSize(maxQueuedSpans), sdktrace.WithBatchTimeout(time.Second)),
		sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(cfg.Telemetry.SampleRatio))),
		sdktrace.WithResource(resource.NewSchemaless(
			attribute.String("service.name", "orderflow-"+role),
			attribute.String("service.instance.id", instance),
			attribute.String("deployment.environment.name", cfg.Env),
		)),
	)
	tracer.Store(new(provider.Tracer("orderflow")))
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			otel.Handle(err)
		}
	}, nil
}

// parseEndpoint returns where spans go, and the URL's user and password as a header.
func parseEndpoint(endpoint config.Secret) (target string, headers map[string]string, err error) {
	u, err := url.Parse(string(endpoint))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" {
		return "", nil, errors.New("telemetry.otlp_endpoint must be a URL without a query, such as http://collector:4318")
	}
	if u.User != nil {
		password, _ := u.User.Password()
		headers = map[string]string{"Authorization": "Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password))}
	}
	path := strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), tracesPath) + tracesPath
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: path}).String(), headers, nil
}
