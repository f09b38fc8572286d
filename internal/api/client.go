package api

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"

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

var httpClient = &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 256}}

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
