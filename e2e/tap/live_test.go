package tap

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ssetap/ssetap/e2e/browser"
	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

func TestLivePage(t *testing.T) {
	const markup = "<img src=x onerror=alert(1)>"
	p := newPuppet(t)
	envoy, tap := harness.Start(t, harness.Observing, p.address, "--debug-listen", "127.0.0.1:0", "--stall-after", "500ms")
	page := browser.Start(t)
	harness.Must(t, chromedp.Do(page, chromedp.Navigate(tap.DebugURL)))
	// The page is loaded once, so each of these also shows that it updates itself.
	await := func(script, want string) {
		t.Helper()
		harness.Eventually(t, func() error {
			got, err := chromedp.Run(page, chromedp.Evaluate[string]("String("+script+")"))
			if err == nil && !strings.Contains(got, want) {
				err = fmt.Errorf("%s is %q, want %q in it", script, got, want)
			}
			return err
		})
	}
	const totals, text = `[...document.querySelectorAll("dd")].map(e => e.textContent)`, "document.body.innerText"
	await(totals, "0,0,0,0")
	await(text, "No request is open.")

	waiting := p.ask(t, envoy.URL, "x-request-id", "queued-request")
	stalled := p.ask(t, envoy.URL, "x-request-id", markup).stream().send(strings.Replace(word, `"m"`, `"`+markup+`"`, 1))
	await(totals, "1,1,1,0")
	await(`document.querySelector("#silent").innerText`, "queued-request")
	await(`document.querySelector("#silent").innerText`, markup+"\tasked\tllm\t"+p.address)

	waiting.respond(http.StatusServiceUnavailable).end()
	tap.Records(1)
	stalled.end("data: "+word, word)
	await(totals, "0,0,0,2")
	await(`[...document.querySelectorAll("article .chip")].map(e => e.textContent)`, "truncated,http_error 503")
	await(`document.querySelector("article .model").textContent`, "asked")
	await(`document.querySelector(".evidence").innerText`, "double_prefix in frame 2")
	await(`document.querySelector(".evidence pre").innerText`, `data: xxxx: {"model":"x"`)
	await(`document.querySelectorAll(".timeline .malformed").length`, "1")
	await(`document.querySelector("#health").innerText`, "100% 2 of 2 requests")
	await(`document.querySelector("#replicas").innerText`, p.address)
	await(`document.querySelector(".timeline .gap rect").getBoundingClientRect().width > 100`, "true")
	await(`[document.images.length, /SECRET|llo/.test(document.body.innerHTML)]`, "0,false")
	await(`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.origin))`, "true")

	if heap, err := gateway.Get(t.Context(), tap.DebugURL+"/debug/pprof/heap"); err != nil || heap == "" {
		t.Errorf("no heap profile: %v", err)
	}
	tap.Stop()
	await(text, "ssetap does not answer")
}
