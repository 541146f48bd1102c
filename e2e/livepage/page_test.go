// Package livepage tests the live page in a real browser, mostly with requests that the tests make up.
package livepage

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ssetap/ssetap/e2e/browser"
	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/tap/livepage"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// Parts of records. A later field of the same name replaces an earlier one.
const (
	good    = `"model":"m","upstream":"10.0.0.1:8000","outcome":"complete","output_frames":1,"first_output_s":0.1,"headers_s":0.05`
	garbled = good + `,"malformed":{"invalid_json":1}`
	refused = `"upstream":"10.0.0.1:8000","skipped":"http_error","status":503`
)

// nowhere is a sink that drops everything.
type nowhere struct {
	telemetry.Sink
	telemetry.Watch
}

func (nowhere) Begin(telemetry.Request) telemetry.Watch { return nowhere{} }
func (nowhere) End(telemetry.Ended)                     {}
func (nowhere) LimitHit(telemetry.Limit)                {}

// page is a live page that a browser has open.
type page struct {
	t       *testing.T
	browser context.Context
	sink    atomic.Pointer[livepage.Page]
	down    atomic.Bool
}

func openPage(tab context.Context, t *testing.T, width int64, open ...telemetry.Open) *page {
	p := &page{t: t, browser: tab}
	p.startTap(open...)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.down.Load() {
			http.Error(w, "{}", http.StatusBadGateway)
			return
		}
		p.sink.Load().Handler().ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.do(chromedp.EmulateViewport(width, 800), chromedp.Navigate(server.URL))
	return p
}

// startTap puts a new tap behind the page's address.
func (p *page) startTap(open ...telemetry.Open) {
	sink := livepage.New(nowhere{})
	sink.View(func() []telemetry.Open { return append([]telemetry.Open{}, open...) })
	p.sink.Store(sink)
}

func (p *page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	harness.Must(p.t, chromedp.Do(p.browser, actions...))
}

func (p *page) end(result observe.Result, length time.Duration, id string, parts ...string) {
	harness.Must(p.t, json.Unmarshal([]byte("{"+strings.Join(parts, ",")+"}"), &result.Record))
	result.RequestID = id
	result.State, _ = record.Judge(&result.Record, nil)
	p.sink.Load().Begin(telemetry.Request{}).End(telemetry.Ended{Result: result, Length: length})
}

func (p *page) endMany(n int, id string, parts ...string) {
	for i := range n {
		p.end(observe.Result{}, time.Second, fmt.Sprint(id, "-", i), parts...)
	}
}

// helpers are in scope of every script. OnScreen asks that all of an element is in view, with nothing over it.
const helpers = `
const $ = selector => document.querySelector(selector);
const texts = selector => [...document.querySelectorAll(selector)].map(e => e.textContent);
const onScreen = selector => {
  const e = $(selector), box = e.getBoundingClientRect();
  return box.width > 0 && box.top >= 0 && box.bottom <= innerHeight && box.left >= 0 && box.right <= innerWidth &&
    [box.left + 3, box.right - 3].every(x => e.contains(document.elementFromPoint(x, (box.top + box.bottom) / 2)));
};`

func (p *page) eval(script string) (string, error) {
	return chromedp.Run(p.browser, chromedp.Evaluate[string]("{"+helpers+"String("+script+")}"))
}

// await waits until a script gives exactly this.
func (p *page) await(script, want string) {
	p.t.Helper()
	harness.Eventually(p.t, func() error {
		got, err := p.eval(script)
		if err == nil && got != want {
			err = fmt.Errorf("%s is %q, want %q", script, got, want)
		}
		return err
	})
}

func (p *page) run(script string) string {
	p.t.Helper()
	got, err := p.eval(script)
	harness.Must(p.t, err)
	return got
}

func (p *page) choose(name, value string) {
	p.t.Helper()
	p.await(fmt.Sprintf(`(s => (s.value = %q, s.dispatchEvent(new Event("input", {bubbles: true})), s.value))($("[name=%s]"))`, value, name), value)
}

func TestLivePage(t *testing.T) {
	tab := browser.Start(t)
	// The first action starts the browser, which then lives as long as this test's context.
	harness.Must(t, chromedp.Do(tab, chromedp.Navigate("about:blank")))
	for name, test := range map[string]func(context.Context, *testing.T){
		"the first screen shows trouble":  testFirstScreen,
		"a request is found":              testFinding,
		"a selection is left alone":       testSelection,
		"a timeline tells the truth":      testTimeline,
		"lost contact is always in sight": testLostContact,
		"a restart is said":               testRestart,
		"select all holds no verdict":     testSelectAll,
		"more cards are older ones":       testShowMore,
		"the keyboard reaches everything": testKeyboard,
	} {
		t.Run(name, func(t *testing.T) { test(tab, t) })
	}
}

func testFirstScreen(tab context.Context, t *testing.T) {
	const id = "5e36ddc4-8437-488e-af2e-65e498565c39"
	stuck := telemetry.Open{
		Record: record.Record{RequestID: id, Route: "llm", Upstream: "10.0.0.1:8000"}, Age: 12 * time.Second,
		Progress: observe.Progress{Model: strings.Repeat("long-name", 14), Frames: 3, AfterOutput: true, Since: time.Second, Stalled: true},
	}
	for _, width := range []int64{1280, 390} {
		p := openPage(tab, t, width, stuck)
		p.await(`texts("#verdict")`, "1 of 1 in trouble, 1 hanging")
		p.endMany(6, "refused", refused, `"model":"`+stuck.Model+`"`)
		p.endMany(4, "good", good)
		p.endMany(1, "slow", good, `"upstream":"10.0.0.2:8000","first_output_s":3`)
		p.await(`texts("#verdict, #counts, #endings li")`, "58.3% in trouble, 1 hanging,7 of 12 requests,6 http_error 503,1 still stalled")
		p.await(`texts("#replicas tr:first-child td")`, "10.0.0.1:8000,100.0 ms,7 of 11")
		p.await(`texts("#silent .silence, #silent .id")`, "11.00 s,"+id)
		p.await(`["#share", "#replicas td:last-child", "#silent .silence", "#silent .id"].map(onScreen)`, "true,true,true,true")
		p.await(`document.documentElement.scrollWidth <= innerWidth`, "true")
	}
}

func testFinding(tab context.Context, t *testing.T) {
	const ids = `texts("article .id")`
	p := openPage(tab, t, 1280)
	p.endMany(1, "needle", good)
	p.endMany(1, "garbled", garbled, `"model":"n"`)
	p.endMany(2, "far", refused, `"upstream":"10.0.0.2:8000"`)
	p.endMany(9_996, "hay", good)
	p.await(ids, "hay-9995,far-1,far-0,garbled-0")

	p.do(chromedp.SendKeys("[name=find]", "needle"))
	p.await(ids, "needle-0")
	p.do(chromedp.Reload())
	p.await(ids, "needle-0")
	p.do(chromedp.Click("[type=reset]"))
	p.await(ids+".length", "4")
	p.choose("state", "trouble")
	p.await(ids, "far-1,far-0,garbled-0")
	p.choose("model", "n")
	p.await(ids, "garbled-0")
	p.run(`$("#replicas [href$='2%3A8000']").click()`)
	p.await(ids, "far-1,far-0")
	p.choose("replica", "10.0.0.1:8000")
	p.choose("state", "all")
	p.await(ids+".length", "30")
}

func testSelection(tab context.Context, t *testing.T) {
	p := openPage(tab, t, 1280, telemetry.Open{Record: record.Record{RequestID: "open-0"}, Age: time.Second})
	p.endMany(1, "garbled", garbled)
	p.await(`texts("article .id")`, "garbled-0")
	ended := 1
	for selector, id := range map[string]string{"#silent .id": "open-0", "article .id": ""} {
		p.run(`getSelection().selectAllChildren($("` + selector + `"))`)
		p.await(`texts("#held")`, "Lists held for your selection")
		selected := `[getSelection(), $("` + selector + `").getBoundingClientRect().top]`
		before := p.run(selected)
		if !strings.HasPrefix(before, id) || strings.HasPrefix(before, ",") {
			t.Fatalf("the selection is %q", before)
		}
		p.endMany(100, selector, refused)
		ended += 100
		// The header goes on, which shows that the page has had an answer since.
		p.await(`texts("#ended")`, fmt.Sprint(ended))
		p.await(selected, before)
		p.run(`getSelection().removeAllRanges()`)
		p.await(`texts("article .id")[0]`, selector+"-99")
	}

	p.run(`scrollTo(0, 1500)`)
	p.await(`texts("#held")`, "Lists held until you scroll up")
	p.endMany(100, "later", refused)
	p.await(`[texts("#ended"), texts("article .id").some(id => id.startsWith("later"))]`, "301,false")
}

func testTimeline(tab context.Context, t *testing.T) {
	p := openPage(tab, t, 390)
	p.end(observe.Result{
		Timeline:   []observe.Run{{From: 100 * time.Millisecond, To: 9 * time.Second, Frames: 1500, Output: true, Malformed: 1}},
		EvidenceAt: []time.Duration{5 * time.Second},
	}, 20*time.Second, "a", garbled, `"outcome":"aborted","abort_cause":"client_left","final_silence_s":11`)
	p.await(`texts(".timeline .axis text")`, "0,5 s,10 s,15 s,20 s")
	p.await(`texts(".timeline .gap text")`, "silent 11.00 s")
	const red, fiveSeconds = `$(".timeline .malformed").getBoundingClientRect()`, `document.querySelectorAll(".axis line")[2].getBoundingClientRect()`
	p.await(fmt.Sprintf(`[%s.width < 5, Math.abs(%[1]s.left - %s.left) < 3]`, red, fiveSeconds), "true,true")
}

func testLostContact(tab context.Context, t *testing.T) {
	p := openPage(tab, t, 390)
	p.endMany(30, "refused", refused)
	p.await(`texts("article").length`, "30")
	p.do(chromedp.Click("#pause"))
	p.await(`texts("#held")`, "Paused")
	p.run(`scrollTo(0, 2000)`)
	p.down.Store(true)
	p.await(`[scrollY > 1000, $("#status").textContent.startsWith("ssetap does not answer"), onScreen("#status")]`, "true,true,true")
	p.endMany(1, "later", refused)
	p.down.Store(false)
	p.await(`texts("#status, #ended")`, "30,")
}

func testRestart(tab context.Context, t *testing.T) {
	p := openPage(tab, t, 390)
	p.endMany(30, "refused", refused)
	p.await(`texts("#verdict")`, "100% in trouble")
	p.startTap()
	p.await(`[$("#notice").textContent.startsWith("ssetap restarted"), onScreen("#notice"), texts("#verdict")]`, "true,true,No recent request")
	p.await(`/^in the \d+ s since the tap started$/.test(texts("#period"))`, "true")
}

func testSelectAll(tab context.Context, t *testing.T) {
	p := openPage(tab, t, 1280)
	p.endMany(10, "good", good)
	p.await(`texts("#verdict")`, "0% in trouble")
	p.run(`getSelection().selectAllChildren(document.body)`)
	p.endMany(10, "refused", refused)
	p.await(`texts("#verdict, #held, #share")`, "50% in trouble,Lists held for your selection,50%")
}

func testShowMore(tab context.Context, t *testing.T) {
	const cards = `(ids => [ids.length, ids[0], ids[29], ids[30], ids.at(-1)])(texts("article .id"))`
	p := openPage(tab, t, 1280)
	p.endMany(100, "old", refused)
	p.await(cards, "30,old-99,old-70,,old-70")
	p.run(`$("#more").scrollIntoView()`)
	p.await(`texts("#held")`, "Lists held until you scroll up")
	p.endMany(100, "new", refused)
	p.await(`texts("#ended")`, "200")
	p.do(chromedp.Click("#more"))
	p.await(cards, "60,old-99,old-70,old-69,old-40")
	p.await(`texts("#no-recent")`, "40 older not shown.")
}

// focused names what has the focus, if it is in view.
const focused = `(e => {
  const box = e.getBoundingClientRect();
  const seen = e.contains(document.elementFromPoint(box.left + 6, Math.max(box.top + 6, 0)));
  return seen && (e.name || e.id || (e.matches("article") ? "card" : e.textContent));
})(document.activeElement)`

func testKeyboard(tab context.Context, t *testing.T) {
	p := openPage(tab, t, 390, telemetry.Open{Record: record.Record{RequestID: "open-0"}, Age: time.Second})
	ended := 0
	// update waits for the page to show one more request, so that the next key comes after an update.
	update := func(replica string) {
		p.endMany(1, "good", good, `"upstream":"`+replica+`"`)
		ended++
		p.await(`texts("#ended")`, fmt.Sprint(ended))
	}
	p.endMany(1, "garbled", garbled, `"upstream":"a","evidence":[{"reason":"invalid_json","frame":2,"shape":"data: x"}]`)
	ended++
	update("b")
	update("c")
	for _, want := range []string{
		"pause", "a", "b", "c", "find", "Clear", "state", "model", "replica", "open-list", "Copy id", "card", "Copy id",
		"card", "Copy id", "Copy evidence",
	} {
		p.do(chromedp.KeyEvent("\t"))
		p.await(focused, want)
		if want == "b" || want == "find" || want == "card" {
			update("c")
			p.await(focused, want)
		}
	}
	p.run(`addEventListener("copy", event => { window.copied = event.clipboardData.getData("text/plain"); })`)
	p.do(chromedp.KeyEvent("\r"))
	p.await(`JSON.parse(window.copied)[0].shape`, "data: x")
	p.run(`document.activeElement.previousElementSibling.focus()`)
	p.do(chromedp.KeyEvent("\r"))
	p.await(`window.copied`, "garbled-0")
}
