package telemetry

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const probeTimeout = 3 * time.Second

// Probe asks the process at a base URL whether it is ready, and returns what
// it waits for if not.
func Probe(ctx context.Context, baseURL string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(baseURL, "/")+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var r Readiness
	if err := json.UnmarshalRead(io.LimitReader(response.Body, 1<<20), &r); err != nil {
		return fmt.Errorf("%s does not answer like Orderflow: %s", baseURL, response.Status)
	}
	if !r.Ready {
		return fmt.Errorf("not ready: waiting for %q", r.WaitingFor)
	}
	return nil
}
