// Package report tests `ssetap report` as a program: on a real tap's records, in a real browser, and at scale.
package report

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/ssetap/ssetap/e2e/browser"
	"github.com/ssetap/ssetap/e2e/harness"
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

// describePage gives each claim about the page that is false.
const describePage = `{
const all = selector => [...document.querySelectorAll(selector)];
const box = e => e.getBoundingClientRect();
const plot = all("figure").find(f => f.textContent.includes("TTFT"));
const tail = plot.querySelector("path.tail");
const height = share => 100 - tail.getPointAtLength(share * tail.getTotalLength()).y;
const strip = [...all(".strips > svg")[0].querySelectorAll("rect")].map(r => Number(r.getAttribute("opacity")));
Object.entries({
  "the worst replica is named first": all("dd")[0].textContent.includes("` + badReplica + `"),
  "there are four plots": all("figure").length === 4,
  "the tail is higher after the deploy": height(1) > 1.2 * height(0),
  "the split is in the middle": Math.abs(box(plot.querySelector(".split")).left - box(tail).left - box(tail).width / 2) < 3,
  "the worst replica's strip ends strongly red": strip.at(-1) > 0.4,
  "nothing is wider than the screen": document.documentElement.scrollWidth <= innerWidth,
  "the share of trouble needs no scrolling":
    box(all("th").find(e => e.textContent.trim() === "trouble")).right <= box(all(".scroll")[0]).right,
  "every label is on the screen": all("svg text").every(e => box(e).left >= 0 && box(e).right <= innerWidth),
  "nothing else is loaded": performance.getEntriesByType("resource").length + all("script, [src], [href]").length === 0,
}).filter(([, holds]) => !holds).map(([claim]) => claim).join("; ")}`

func TestThePageShowsABadDeploy(t *testing.T) {
	records, firstOutputs := writeDay(t, 30_000)
	path := filepath.Join(t.TempDir(), "report.html")
	printed := run(t, records, "--by", "upstream", "--split-at", noon.Format(time.RFC3339), "--slo", "first_output=2s", "--html", path, "--json")
	if worst := percentileError(t, printed, firstOutputs); worst > mostError {
		t.Errorf("a percentile is off by %.2f%%", 100*worst)
	}
	tab := browser.Start(t)
	for _, width := range []int64{1280, 390} {
		harness.Must(t, chromedp.Do(tab, chromedp.EmulateViewport(width, 900), chromedp.Navigate("file://"+path)))
		untrue, err := chromedp.Run(tab, chromedp.Evaluate[string](describePage))
		if err != nil || untrue != "" {
			t.Errorf("at %d px it is not so that %s (%v)", width, untrue, err)
		}
	}
}
