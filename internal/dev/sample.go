package dev

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"orderflow/internal/api"
	"orderflow/internal/display"
)

// showSample places an order, shows who received it, and says what to try next.
func (s *session) showSample(ctx context.Context) error {
	id := "SAMPLE-" + time.Now().Format("060102-150405")
	body := fmt.Appendf(nil, `{"orderId":%q,"userId":"sample-user","payAmount":19900,"phone":"+15555550100","items":[{"sku":"SAMPLE-MUG","quantity":2}]}`, id)
	fmt.Fprintln(s.Out)
	receipt, _, err := api.Call[api.Receipt](ctx, s.client(), http.MethodPost, "/api/orders?wait=delivered", body)
	if err != nil {
		return fmt.Errorf("place the sample order: %w", err)
	}
	fmt.Fprintf(s.Out, "Sample order %s went to %s and is %s:\n", id, receipt.Destination, receipt.Downstream)
	for _, d := range receipt.Deliveries {
		fmt.Fprintf(s.Out, "  ✓ %-40s %s\n", d.ConsumerGroup, d.InstanceName)
	}
	fmt.Fprintf(s.Out, `
Try, in another terminal:
  curl '%[1]s/api/orders?wait=delivered' -d '{"orderId":"O10001","userId":"U10001","payAmount":19900}'
  curl -X POST '%[1]s/api/orders/O10001/pay?wait=delivered'
  curl %[1]s/api/users/U10001/points
  %[3]s trace O10001

The console is at %[4]s
Logs are in %[2]s. Ctrl-C stops everything; the data stays.
`, s.client().URL, filepath.Join(s.Dir, "logs"), s.orderctl(), s.consoleURL())
	return nil
}

// orderctl returns a command that reaches this stack, whichever ports it took.
func (s *session) orderctl() string {
	path := filepath.Join(s.binDir, "orderctl")
	if here, err := os.Getwd(); err == nil && s.binDir != here {
		path = strings.TrimPrefix(path, here+string(filepath.Separator))
	}
	return fmt.Sprintf("env $(cat %s) %s", display.Word(s.envFile()), display.Word(path))
}
