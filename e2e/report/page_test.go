// Package report tests `ssetap report` as a program: on a real tap's records, in a real browser, and at scale.
package report

import (
	"context"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ssetap/ssetap/e2e/browser"
	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/sse/record"
)

// run returns what `ssetap report` prints.
func run(t *testing.T, args ...string) []byte {
	t.Helper()
	printed, err := exec.CommandContext(t.Context(), harness.Command(t, "ssetap"), append([]string{"report"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	return printed
}

// helpers are in scope of a page's claims.
const helpers = `
const all = selector => [...document.querySelectorAll(selector)];
const box = e => e.getBoundingClientRect();
const plot = all("figure").find(f => f.textContent.includes("TTFT"));
const tail = plot.querySelector("path.second");
const height = share => 100 - tail.getPointAtLength(share * tail.getTotalLength()).y;
const inView = e => box(e).left >= 0 && box(e).right <= innerWidth;
const apart = labels => labels.map(box).filter(b => b.width).every((b, i, shown) => i === 0 || b.left > shown[i - 1].right);`

// readable holds of every page.
const readable = `
  "nothing is wider than the screen": document.documentElement.scrollWidth <= innerWidth,
  "the first table needs no scrolling": [...all("table")[0].querySelectorAll("td")].every(inView),
  "every label is on the screen": all("svg text").every(inView),
  "no time label overlaps another": all("figure").every(f => apart([...f.querySelectorAll("text.x")])),
  "nothing else is loaded": performance.getEntriesByType("resource").length + all("script, [src], [href]").length === 0,`

// expectOfPage opens a page on a desk and on a phone, and names each claim that is false.
func expectOfPage(tab context.Context, t *testing.T, path, claims string) {
	t.Helper()
	script := "{" + helpers + "Object.entries({" + readable + claims + `}).filter(([, holds]) => !holds).map(([claim]) => claim).join("; ")}`
	for _, width := range []int64{1280, 390} {
		harness.Must(t, chromedp.Do(tab, chromedp.EmulateViewport(width, 900), chromedp.Navigate("file://"+path)))
		untrue, err := chromedp.Run(tab, chromedp.Evaluate[string](script))
		if err != nil || untrue != "" {
			t.Errorf("at %d px it is not so that %s (%v)", width, untrue, err)
		}
	}
}

func TestThePage(t *testing.T) {
	tab := browser.Start(t)
	// The first action starts the browser, which then lives as long as this test's context.
	harness.Must(t, chromedp.Do(tab, chromedp.Navigate("about:blank")))
	path := filepath.Join(t.TempDir(), "report.html")

	t.Run("shows a bad deploy", func(t *testing.T) {
		records, firstOutputs := writeDay(t, 30_000)
		printed := run(t, records, "--by", "upstream", "--split-at", noon.Format(time.RFC3339), "--slo", "first_output=2s", "--html", path, "--json")
		if worst := percentileError(t, printed, firstOutputs); worst > mostError {
			t.Errorf("a percentile is off by %.2f%%", 100*worst)
		}
		expectOfPage(tab, t, path, `
  "the worst replica is named first": all("dd")[0].textContent.includes("`+badReplica+`"),
  "it has a line": all(".legend").some(e => e.textContent.includes("`+badReplica+`")),
  "the tail is higher after the deploy": height(1) > 1.2 * height(0),
  "the split is in the middle": Math.abs(box(plot.querySelector(".mark line")).left - box(tail).left - box(tail).width / 2) < 3,
  "the worst replica's strip ends high": all(".strip")[0].querySelector("rect:last-of-type").height.baseVal.value > 20`)
	})

	t.Run("shows a step past one long request and one stray", func(t *testing.T) {
		written := 0
		records, _ := writeDay(t, 2000, func(r *record.Record) {
			written++
			r.FirstOutput = new(0.2)
			switch {
			case written == 1:
				r.StartedAt = time.Unix(1, 0)
			case written == 300:
				r.FirstOutput = new(85.0)
			case r.StartedAt.Hour() >= 14:
				r.FirstOutput = new(2.0)
			case r.StartedAt.Hour() == 3:
				r.StartedAt = r.StartedAt.Add(time.Hour)
			}
		})
		run(t, records, "--html", path)
		expectOfPage(tab, t, path, `
  "the long request is drawn": tail.getBBox().y < 5,
  "the step takes a quarter of the height": height(1) - height(0) > 25,
  "there are many bars": all("figure")[0].querySelectorAll("rect.ok").length > 40`)
	})

	t.Run("fits a week and long names", func(t *testing.T) {
		records, _ := writeDay(t, 2000, func(r *record.Record) {
			r.StartedAt = dawn.Add(7 * r.StartedAt.Sub(dawn))
			r.Route = "httproute/inference-production/openai-compatible-chat/rule/0/match/0/llm_example_com"
		})
		run(t, records, "--html", path)
		expectOfPage(tab, t, path, `"days are named": all("text.x").some(e => e.textContent.startsWith("Mar"))`)
	})
}
