// Package webhook makes signed calls to outside systems, as Standard Webhooks
// describes them.
package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"orderflow/internal/config"
	"orderflow/internal/service"
)

const (
	maxDetail     = 300      // bytes of an answer that are kept for operators
	maxDrained    = 64 << 10 // bytes of an answer that are read to keep the connection
	maxRetryAfter = time.Hour
)

// Client calls one webhook.
type Client struct {
	url     string
	signer  *standardwebhooks.Webhook
	http    *http.Client
	timeout time.Duration
}

// New returns a client for the webhook.
func New(settings config.Webhook) (*Client, error) {
	signer, err := NewSigner(settings.Secret)
	if err != nil {
		return nil, err
	}
	return &Client{url: string(settings.URL), signer: signer, timeout: settings.Timeout, http: &http.Client{
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			ForceAttemptHTTP2:   true,
			MaxIdleConnsPerHost: settings.Concurrency,
			IdleConnTimeout:     30 * time.Second,
		},
		// A redirect would take signed, personal data to a place that nobody configured.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// NewSigner returns what signs and verifies calls with the secret.
func NewSigner(secret config.Secret) (*standardwebhooks.Webhook, error) {
	signer, err := standardwebhooks.NewWebhook(string(secret))
	if err != nil {
		return nil, errors.New("the webhook secret must be whsec_ and then base64; make one with: echo whsec_$(openssl rand -base64 32)")
	}
	return signer, nil
}

// Call posts the body once. The id is the receiver's idempotency key. An error
// is a *service.Failure.
func (c *Client) Call(ctx context.Context, id string, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request, err := c.request(ctx, id, body)
	if err != nil {
		return unreachable(err)
	}
	response, err := c.do(request)
	if err != nil {
		return unreachable(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxDrained)) // the status is the verdict
	if accepted(response) {
		return nil
	}
	return &service.Failure{
		Kind:       kindOf(response.StatusCode),
		Err:        fmt.Errorf("the webhook answered %d %s", response.StatusCode, http.StatusText(response.StatusCode)),
		Detail:     strings.ToValidUTF8(string(bytes.TrimSpace(answer[:min(len(answer), maxDetail)])), "?"),
		RetryAfter: retryAfter(response.Header.Get("Retry-After")),
	}
}

func (c *Client) request(ctx context.Context, id string, body []byte) (*http.Request, error) {
	now := time.Now()
	signature, err := c.signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Orderflow")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, nil
}

func accepted(response *http.Response) bool { return response.StatusCode/100 == 2 }

func kindOf(status int) service.Kind {
	switch status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return service.Permanent
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return service.Unavailable
	default:
		return service.Uncertain
	}
}

// unreachable drops the URL, which may hold a token, and the local port, which
// would make each failure look different.
func unreachable(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if withPorts, ok := errors.AsType[*net.OpError](err); ok {
		err = withPorts.Err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("timed out")
	}
	return &service.Failure{Kind: service.Unavailable, Err: fmt.Errorf("the webhook did not answer: %w", err)}
}

func retryAfter(header string) time.Duration {
	var wait time.Duration
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(header); err == nil {
		wait = time.Until(date)
	}
	return min(wait, maxRetryAfter)
}
