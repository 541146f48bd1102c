package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ssetap/ssetap/e2e/harness"
)

// describeReport says what the browser made of the page.
const describeReport = `({
	Text: document.body.innerText,
	Fetched: performance.getEntriesByType("resource").length,
	Foreign: document.querySelectorAll("img, script, link, iframe").length,
	Overflows: document.documentElement.scrollWidth > document.documentElement.clientWidth,
	WentWrong: document.querySelector("#failures").innerText,
	Hidden: [...document.querySelectorAll("td")].filter(c => c.getBoundingClientRect().right > c.closest("section").getBoundingClientRect().right + 1).length,
	WarmUps: [...document.querySelectorAll("rect.band.warning")].filter(r => r.getBoundingClientRect().width > 0).length,
	Plots: [...document.querySelectorAll("figure")].map(f => ({
		Title: f.querySelector("b").innerText,
		Lines: [...f.querySelectorAll("path:not(.dots)")].filter(p => p.getAttribute("d") && getComputedStyle(p).stroke != "none").length,
		Clipped: [...f.querySelectorAll("path, text")].filter(e => {
			const box = e.getBoundingClientRect(), frame = f.getBoundingClientRect();
			return box.width > 0 && (box.left < frame.left - 2 || box.right > frame.right + 2 || box.top < frame.top - 2 || box.bottom > frame.bottom + 2);
		}).length,
	})),
})`

type soakReport struct {
	Text, WentWrong                   string
	Fetched, Foreign, Hidden, WarmUps int
	Overflows                         bool
	Plots                             []struct {
		Title          string
		Lines, Clipped int
	}
}

// writeSoakReport renders stored results against themselves, with this text as the model and as a cause of failure.
func writeSoakReport(t *testing.T, wireText string) (path string) {
	t.Helper()
	stored, dir := filepath.Join(harness.Root(), "e2e", "soak", "testdata", "v1"), t.TempDir()
	harness.Must(t, os.CopyFS(dir, os.DirFS(stored)))
	summary, err := os.ReadFile(filepath.Join(dir, "summary.json"))
	harness.Must(t, err)
	quoted, err := json.Marshal(wireText)
	harness.Must(t, err)
	summary = bytes.ReplaceAll(summary, []byte(`"malformed_frame"`), quoted)
	summary = bytes.ReplaceAll(summary, []byte(`"model": "mock"`), append([]byte(`"model": `), quoted...))
	harness.Must(t, os.WriteFile(filepath.Join(dir, "summary.json"), summary, 0o600))
	if out, err := exec.Command(harness.Command(t, "ssesoak"), "report", dir, stored).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(dir, "report.html")
}

func TestSoakReport(t *testing.T) {
	const markup = `</td><img src=x><script>document.body.remove()</script>`
	path, ctx := writeSoakReport(t, markup), Start(t)
	for _, width := range []int64{1280, 390} {
		page := openSoakReport(ctx, t, path, width)
		if page.Fetched > 0 || page.Foreign > 0 || page.Overflows {
			t.Errorf("%d px: %d fetches, %d foreign elements, overflow %v", width, page.Fetched, page.Foreign, page.Overflows)
		}
		if page.Hidden > 0 || page.WarmUps != 4 || !strings.Contains(page.WentWrong, markup) {
			t.Errorf("%d px: %d cells out of sight, %d warm-ups, and what went wrong is %q", width, page.Hidden, page.WarmUps, page.WentWrong)
		}
		for _, text := range []string{"Model: " + markup, "Passed", "Change from the baseline", "All 400 requests reconcile exactly"} {
			if !strings.Contains(page.Text, text) {
				t.Errorf("%d px: the page does not show %q", width, text)
			}
		}
		var lines []int
		for _, plot := range page.Plots {
			if lines = append(lines, plot.Lines); plot.Clipped > 0 {
				t.Errorf("%d px: %+v", width, plot)
			}
		}
		// Six distributions of baseline, tap and client, then four plots over time.
		if want := []int{3, 3, 3, 3, 3, 3, 2, 2, 2, 2}; !slices.Equal(lines, want) {
			t.Errorf("%d px: plots %+v, want lines %v", width, page.Plots, want)
		}
	}
}

// runSoak makes a short run on the built-in gateway, which must exit with this status, and returns its report.
func runSoak(t *testing.T, status int, flags ...string) (path string) {
	t.Helper()
	dir := t.TempDir()
	harness.Command(t, "ssetap")
	flags = append([]string{"run", "--requests=4", "--warmup=0s", "--quiet-gap=0s", "--frames=4", "--out=" + dir}, flags...)
	run := exec.Command(harness.Command(t, "ssesoak"), flags...)
	run.Env = append(os.Environ(), "ENVOY_BIN="+harness.EnvoyBinary(t))
	if out, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != status {
		t.Fatalf("exit status %d:\n%s", run.ProcessState.ExitCode(), out)
	}
	return filepath.Join(dir, "report.html")
}

func openSoakReport(ctx context.Context, t *testing.T, path string, width int64) soakReport {
	t.Helper()
	harness.Must(t, chromedp.Do(ctx, chromedp.EmulateViewport(width, 900), chromedp.Navigate("file://"+path)))
	page, err := chromedp.Run(ctx, chromedp.Evaluate[soakReport](describeReport))
	harness.Must(t, err)
	return page
}

func TestTheWidestTableOfASoakFits(t *testing.T) {
	path, ctx := runSoak(t, 0, "--rounds=1", "--first-frame=200ms", "--interval=120ms"), Start(t)
	for _, width := range []int64{1280, 390} {
		page := openSoakReport(ctx, t, path, width)
		if page.Hidden > 0 || page.Overflows || !strings.Contains(page.Text, "Time per output token") {
			t.Errorf("%d px: %d cells out of sight, overflow %v, in:\n%s", width, page.Hidden, page.Overflows, page.Text)
		}
	}
}

func TestTheReportOfARampOfFailuresIsRed(t *testing.T) {
	path := runSoak(t, 1, "--ramp=concurrency=1,2", "--first-frame=0", "--fault=truncate=1", "--max=first_output_p50=1m")
	ctx := Start(t)
	page := openSoakReport(ctx, t, path, 390)
	red, err := chromedp.Run(ctx, chromedp.Evaluate[bool](
		`getComputedStyle(document.querySelector("#verdict")).color == getComputedStyle(document.querySelector("#failures td")).color`))
	harness.Must(t, err)
	if !red || page.Hidden > 0 || page.Overflows || !strings.Contains(page.Text, "The objective held at no load") {
		t.Errorf("red %v, %d cells out of sight, overflow %v, in:\n%s", red, page.Hidden, page.Overflows, page.Text)
	}
	if first := page.Plots[0]; !strings.HasPrefix(first.Title, "First output (TTFT)") || first.Lines != 2 || first.Clipped > 0 {
		t.Errorf("the first plot against load is %+v", first)
	}
}

func TestAMissedObjectiveAndASilenceBeforeAResetAreInSight(t *testing.T) {
	path := runSoak(t, 0, "--rounds=1", "--first-frame=300ms", "--interval=10ms", "--slo=first_output=100ms", "--fault=reset=0.5")
	page := openSoakReport(Start(t), t, path, 390)
	for _, text := range []string{"Missed the SLO", "first_output", "aborted", "Longest silence before a failure"} {
		if !strings.Contains(page.WentWrong, text) {
			t.Errorf("no %q in:\n%s", text, page.WentWrong)
		}
	}
}
