//go:build integration

package test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderflow/internal/devstack"
	"orderflow/internal/inbox"
	"orderflow/internal/telemetry"
	"orderflow/test/rig"
)

const (
	consoleToken = "made-up-console-token"
	// phoneDigits is the part of the customers' number that must never show.
	phoneDigits = "5555550"
)

func TestConsoleFindsAndFreesARefusedOrder(t *testing.T) {
	t.Parallel()
	const marked = `<b>O1</b>&"x"`
	address, err := devstack.FreeAddr(0)
	require.NoError(t, err)
	site, receiver := "http://"+address, talkativeReceiver(t)
	d := rig.Plan(t, rig.SharedStack(t), receiver.As("services.warehouse", quick(rig.Settings{"console.listen": address, "console.token": consoleToken})))
	cmd := d.Command("orderctl", "console")
	console := &devstack.Process{Name: "console", Path: cmd.Path, Args: cmd.Args[1:], Env: cmd.Env, LogFile: filepath.Join(rig.Dir(t), "console.log")}
	require.NoError(t, console.Start(t.Context()))
	t.Cleanup(console.Kill)
	rig.Eventually(t, func() error {
		said := fmt.Sprint(telemetry.Probe(t.Context(), site))
		return rig.Expect(strings.Contains(said, "orderctl setup"), "it should wait for setup, but says: %s", said)
	})
	d.SetUp()
	d.StartAll(1)

	receiver.Answer(func(c rig.Call, _ *http.Request) int {
		if c.OrderID == "OTHER-CAUSE" {
			return http.StatusBadRequest
		}
		return http.StatusUnprocessableEntity
	})
	for _, id := range []string{marked, "O2", "O3", "OTHER-CAUSE"} {
		mustPost(d, "/api/orders", fmt.Sprintf(`{"orderId":%q,"userId":"U1","payAmount":19900,"phone":"+1%s123"}`, id, phoneDigits))
		mustPost(d, "/api/orders/"+url.PathEscape(id)+"/pay", "{}")
		d.AwaitHold("warehouse", id, inbox.Parked, 2)
	}

	b := newBrowser(t)
	b.follow(chromedp.Navigate(site + "/parked"))
	b.follow(typeIn("[name=name]", "Mei"), typeIn("[name=token]", "wrong\r"))
	b.await("That is not the token")
	b.follow(typeIn("[name=name]", "Mei"), typeIn("[name=token]", consoleToken+"\r"))
	b.await("3 parked")

	b.follow(typeIn("#search", marked+"\r"))
	b.await("Order "+marked, "the webhook answered 422", "cannot reach +•••••••••23")
	assert.Equal(t, "0", b.read(`document.querySelectorAll("b").length`))
	assert.Equal(t, "4", b.read(`document.querySelectorAll(".lanes tbody tr").length`))

	retry := b.form("/retry")
	token := http.Header{"Authorization": {"Bearer " + consoleToken}}
	assert.Equal(t, http.StatusUnauthorized, submit(t, site+"/retry", retry, http.Header{}))
	assert.Equal(t, http.StatusUnauthorized, submit(t, site+"/retry", retry, http.Header{"Authorization": {"Bearer wrong"}}))
	assert.Equal(t, http.StatusForbidden, submit(t, site+"/retry", retry, http.Header{"Authorization": token["Authorization"], "Sec-Fetch-Site": {"cross-site"}}))
	assert.Equal(t, http.StatusUnprocessableEntity, submit(t, site+"/skip", retry+"&reason=unconfirmed", token))

	// The group's next events are parked for the same cause, and a repeated form leaves them alone.
	b.follow(chromedp.Navigate(site + "/parked"))
	b.follow(click(".actions a"))
	b.await("Preview", "the webhook would be called")
	skipAll := b.form("/skip") + "&reason=again&confirmed=on"
	b.follow(click(".ask summary"), typeIn("[name=reason]", "entered by hand"), click("[name=confirmed]"), click(".danger"))
	b.await("Skipped 3 of 3.")
	for _, id := range []string{marked, "O2", "O3"} {
		d.AwaitHold("warehouse", id, inbox.Parked, 1)
	}
	assert.Equal(t, http.StatusOK, submit(t, site+"/skip", skipAll, token))
	assert.Len(t, d.Record("warehouse", "O2").Waiting, 1)
	assert.Len(t, d.Record("warehouse", "OTHER-CAUSE").Waiting, 2)

	receiver.Answer(nil)
	b.follow(typeIn("#search", "OTHER-CAUSE\r"))
	b.follow(click("[action='/retry'] button"))
	b.await("Retried 1 of 1.", "Done: every service")
	assert.Len(t, d.Record("warehouse", "O2").Waiting, 1)

	b.follow(click("nav [href='/']"))
	b.follow(click("[aria-label=points] summary"), click("[aria-label=points] .danger"))
	b.await("orders-parked in warehouse", "orderctl resume points")
	b.follow(chromedp.SendKeys(chromedp.CSS("[action='/resume'] button"), "\r"))
	b.follow(chromedp.Navigate(site + "/audit"))
	b.await("Mei@127.0.0.1", "entered by hand", "resume", marked)

	b.follow(click("[action='/sign-out'] button"))
	b.await("Sign in")
	log, err := os.ReadFile(console.LogFile)
	require.NoError(t, err)
	assert.NotContains(t, string(log), consoleToken)
}

// talkativeReceiver quotes the customer's phone number in its answers.
func talkativeReceiver(t *testing.T) *rig.Receiver {
	receiver := rig.NewReceiver(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		receiver.ServeHTTP(w, r)
		fmt.Fprintf(w, "<b>sorry</b>, cannot reach +1%s123", phoneDigits)
	}))
	t.Cleanup(server.Close)
	receiver.URL = server.URL
	return receiver
}

func submit(t *testing.T, address, form string, header http.Header) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(form))
	require.NoError(t, err)
	request.Header = header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

type browser struct {
	t   *testing.T
	ctx context.Context
}

type gesture = chromedp.Action[chromedp.Void]

func click(selector string) gesture { return chromedp.Click(chromedp.CSS(selector)) }

func typeIn(selector, keys string) gesture { return chromedp.SendKeys(chromedp.CSS(selector), keys) }

func findBrowser(t *testing.T) string {
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	require.FailNow(t, "this test needs Chromium or Chrome; scripts/install-tools.sh installs it")
	return ""
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findBrowser(t)), chromedp.DisableGPU,
		chromedp.WindowSize(1200, 900), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	if os.Geteuid() == 0 { // Chromium's sandbox refuses root
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*rig.Patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t, ctx}
}

// follow makes gestures that lead to another page, and waits for it.
func (b browser) follow(gestures ...gesture) {
	b.t.Helper()
	_, err := chromedp.RunResponse(b.ctx, gestures...)
	require.NoError(b.t, err)
}

func (b browser) read(expression string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(b.t, err)
	return value
}

// form returns what the first form with this action would send.
func (b browser) form(action string) string {
	return b.read(`new URLSearchParams([...new FormData(document.querySelector("[action='` + action + `']"))].filter(([, value]) => value))`)
}

// await waits until the page shows the texts, and checks that it gives nothing away.
func (b browser) await(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		rig.Eventually(b.t, func() error {
			shown := b.read("document.body.innerText")
			return rig.Expect(strings.Contains(shown, text), "the page should show %q:\n%s", text, shown)
		})
	}
	everything := b.read("location.href + document.documentElement.outerHTML + document.cookie")
	assert.NotContains(b.t, everything, phoneDigits)
	assert.NotContains(b.t, everything, consoleToken)
}
