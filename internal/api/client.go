package api

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/go-json-experiment/json"

	"orderflow/internal/config"
	"orderflow/internal/web"
)

// Client calls a producer.
type Client struct {
	URL   string
	Token config.Secret
}

// ClientOf returns a client for the producer that runs here with these settings.
func ClientOf(settings config.Server) Client {
	host, port, _ := net.SplitHostPort(settings.Listen) // checked on loading
	if ip, err := netip.ParseAddr(host); host == "" || err == nil && ip.IsUnspecified() {
		host = "127.0.0.1"
	}
	return Client{URL: "http://" + net.JoinHostPort(host, port), Token: settings.Token}
}

var httpClient = &http.Client{Timeout: time.Minute, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 256}}

// Call makes a request and returns the reply and its status. A refusal is a
// *web.Problem.
func Call[T any](ctx context.Context, c Client, method, path string, body []byte) (reply T, status int, err error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return reply, 0, err
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+string(c.Token))
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return reply, 0, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		err = json.UnmarshalRead(response.Body, &reply)
		return reply, response.StatusCode, err
	}
	problem := web.NewProblem(response.StatusCode, fmt.Sprintf("%s answered %s", c.URL, response.Status))
	_ = json.UnmarshalRead(response.Body, problem) // a proxy may answer in its own way
	return reply, response.StatusCode, problem
}

// Submit posts JSON Lines to /api/commands. Unless it returns an error, every
// command has a definite answer.
func (c Client) Submit(ctx context.Context, query string, lines []byte) ([]Result, error) {
	reply, _, err := Call[Results](ctx, c, http.MethodPost, "/api/commands?"+query, lines)
	if want := bytes.Count(lines, []byte("\n")); err == nil && len(reply.Results) != want {
		err = fmt.Errorf("%s answered %d of %d commands", c.URL, len(reply.Results), want)
	}
	for _, result := range reply.Results {
		if result.Code == http.StatusServiceUnavailable {
			return nil, web.NewProblem(result.Code, result.Detail)
		}
	}
	return reply.Results, err
}
