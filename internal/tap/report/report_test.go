package report

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestTheWorstGroupIsFirst(t *testing.T) {
	r := summarize(t, Options{},
		many(50, "fast", 0, good), many(50, "slow", 0, good, `"first_output_s":3`),
		many(1, "lone", 0, refused), many(60, "broken", 0, refused), many(40, "broken", 0, good))
	expect(t, "order", order(r), "[broken lone slow fast]")
	expectText(t, r.Text(3),
		"Worst upstream=broken: 60 of 100 requests in trouble (60%), most often http_error 503",
		"Slowest upstream=slow: TTFT p95 3.00 s", "in the worst 3 of 4 groups", "(all) 201 30.3% 61")
}

func TestClientsThatGiveUpCount(t *testing.T) {
	files := []string{many(8, "hangs", 0, abandoned), many(2, "hangs", 0, good), many(10, "fine", 0, good, `"first_output_s":0.2`)}
	expectText(t, summarize(t, Options{}, files...).Text(9),
		"Worst upstream=hangs: 8 of 10 requests in trouble (80%), most often client_left before any output",
		"Slowest upstream=hangs: TTFT p95 100.0 ms; 8 clients left with no output, typically after 8.00 s")
	r := summarize(t, Options{Objectives: objectives("first_output=2s")}, files...)
	expect(t, "results", r.Groups[0].Results, "map[first_output:8 met:2]")
	expectText(t, r.Text(9), "60% of 20 judged requests met first_output=2s")
}

func TestAReplicaThatOnlyTimesOutIsTheSlowest(t *testing.T) {
	r := summarize(t, Options{}, many(9, "sound", 0, good), many(3, "errs", 0, refused),
		many(2, "hangs", 0, refused, `"status":504,"wait_s":15`),
		many(1, "hangs", 0, `"status":200,"outcome":"aborted","abort_cause":"idle_timeout","final_silence_s":15`))
	expectText(t, r.Text(9), "Slowest upstream=hangs: 3 requests timed out with no output, typically after 15.00 s")
}

func TestRequestsAreChosenByState(t *testing.T) {
	file := stored("a", 0, good) + stored("b", 0, refused) + stored("c", 0, abandoned) + stored("d", 0, refused)
	failed := summarize(t, Options{By: []string{"request_id"}, Where: map[string]string{"state": "failed"}}, file)
	expect(t, "failed requests", order(failed), "[b d]")
	expect(t, "states", order(summarize(t, Options{By: []string{"state"}}, file)), "[failed gave_up ok]")
}

func TestALimitOnAnAbsentRouteIsNoted(t *testing.T) {
	r := summarize(t, Options{Objectives: objectives("lm:gap=1s", "llm:gap=1s")}, stored("a", 0, good, `"route":"llm"`))
	expect(t, "notes", r.Input.Notes, `[No request has the route "lm", which --slo names.]`)
}

func TestStoredVerdictsStandUnlessLimitsAreGiven(t *testing.T) {
	file := stored("a", 0, good, `"slo":"gap"`) + stored("b", 0, good, `"slo":"met"`)
	expectText(t, summarize(t, Options{}, file).Text(9), "50% of 2 judged requests met the tap's objectives")
	expect(t, "judged again", summarize(t, Options{Objectives: objectives("gap=1s")}, file).Total.Results, "map[met:2]")
	if text := summarize(t, Options{}, stored("a", 0, good)).Text(9); strings.Contains(text, "met") {
		t.Errorf("with no objective:\n%s", text)
	}
}

func TestOnlyAModelsOwnTimesCount(t *testing.T) {
	file := stored("a", 0, good, `"input_tokens":3,"output_tokens":5,"burst":true`) +
		stored("feed", 0, good, `"dialect":"generic"`) +
		stored("paused", 0, good, `"uncertain":["first_output_s"]`) +
		stored("whole", 0, `"skipped":"not_stream","buffered":true,"status":200,"duration_s":7,"output_tokens":10`)
	reply := func(path string) string {
		return stored(path, 0, good, `"burst":true,"labels":{"response_path":"`+path+`"}`)
	}
	total := summarize(t, Options{}, file, reply("cache"), reply("fast_response"), reply("looper")).Total
	expect(t, "requests that went well", total.States["ok"], 7)
	expect(t, "first outputs", total.time(firstOutput).Count, 1)
	expect(t, "whole answers", total.time(bufferedDuration).Max, 7)
	expect(t, "counts", total.Counts, Counts{InputTokens: 3, OutputTokens: 15, Buffered: 1, Bursts: 1, RouterReplies: 3})
}

func TestGroupingAndChoosing(t *testing.T) {
	file := stored("a", -60, good, `"labels":{"team":"x","model":"label"},"fields":{"tenant":"acme"}`) +
		stored("b", 0, garbled, `"labels":{"team":"y"},"fields":{"tenant":"acme"}`) +
		stored("c", 60, good, `"first_output_s":1`) +
		`{"version":1,"request_id":"undated","outcome":"complete"}`
	ids := []string{"request_id"}
	for _, test := range []struct {
		options Options
		want    string
	}{
		{Options{By: []string{"team", "tenant"}}, "[y/acme (none)/(none) x/acme]"},
		{Options{By: []string{"model", "labels.model"}}, "[m/(none) m/label (none)/(none)]"},
		{Options{By: ids, Where: map[string]string{"tenant": "acme", "team": "x"}}, "[a]"},
		{Options{By: ids, Where: map[string]string{"fields.tenant": ""}}, "[c undated]"},
		{Options{By: ids, Since: noon}, "[b c]"},
		{Options{By: ids, Until: noon}, "[a]"},
	} {
		expect(t, fmt.Sprintf("%+v", test.options), order(summarize(t, test.options, file)), test.want)
	}
	expectText(t, summarize(t, Options{Since: noon.Add(time.Hour)}, file).Text(9), "none of 4 records matches")
	_, err := Summarize(t.Context(), sources(file), Options{By: []string{"tennant"}})
	expectText(t, fmt.Sprint(err), `no record has a value for "tennant": choose from model, team, tenant, abort_cause`)
}

func TestGroupsPastTheLimitStillCount(t *testing.T) {
	r := summarize(t, Options{By: []string{"request_id"}}, many(maxGroups+5, "a", 0, `"outcome":"error"`))
	expect(t, "groups and requests", []int{len(r.Groups), r.Total.Requests}, []int{maxGroups + 1, maxGroups + 5})
	expectText(t, r.Text(1), "request_id=__overflow__: 5 of 5", "more than 10,000 groups")
}

func TestSplitNamesWhatChanged(t *testing.T) {
	r := summarize(t, Options{SplitAt: noon},
		many(100, "same", -9, good), many(100, "same", 0, good),
		many(100, "slower", -9, good), many(100, "slower", 0, good, `"first_output_s":0.5`),
		many(100, "mended", -9, refused), many(100, "mended", 0, good),
		many(3, "few", -9, good), many(2, "few", 0, good, `"first_output_s":0.3`), many(1, "few", 0, refused))
	expect(t, "order", order(r), "[few slower mended same]")
	changes := map[string][]Change{}
	for _, g := range r.Groups {
		changes[g.Key["upstream"]] = g.Changes
	}
	expect(t, "changes", changes, "map[few:[] mended:[trouble 100% → 0%] same:[] slower:[TTFT p95 100.0 ms → 500.0 ms]]")
	expectText(t, r.Text(9), "Worse TTFT p95 100.0 ms → 500.0 ms", "Better trouble 33% → 0.3%", "slower worse TTFT")
	expect(t, "requests", []int{r.Total.Before.Requests, r.Total.After.Requests, r.Total.Requests}, "[303 303 606]")
	expectText(t, summarize(t, Options{SplitAt: noon}, many(50, "a", 1, refused)).Text(9), "nothing to compare")
}

func TestChanceIsSeldomCalledAChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	const trials = 300
	alarms := 0
	for trial := range trials {
		var periods [2]tally
		for i := range 2 * (20 + trial) {
			periods[i%2].times[firstOutput].add(random.ExpFloat64())
			periods[i%2].states[4*min(1, random.IntN(10))]++
		}
		alarms += min(1, len(changes(&periods[0], &periods[1])))
	}
	if alarms > trials/25 {
		t.Errorf("%d of %d comparisons of like with like found a change", alarms, trials)
	}
}

func TestOrderOfTheInputDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var lines []string
	for i := range 3000 {
		kind := []string{good, good, good, garbled, refused, abandoned}[random.IntN(6)]
		extra := fmt.Sprintf(`"upstream":"r%d","first_output_s":%.6f`, i%2, random.Float64())
		lines = append(lines, stored(fmt.Sprint(i), float64(i-100), kind, extra))
	}
	render := func() string {
		r := summarize(t, Options{SplitAt: noon, Plots: true}, strings.Join(lines[:1000], ""), strings.Join(lines[1000:], ""))
		var out strings.Builder
		expect(t, "JSON", json.NewEncoder(&out).Encode(r), nil)
		expect(t, "HTML", r.WriteHTML(&out, 9), nil)
		return out.String()
	}
	sorted := render()
	random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
	if render() != sorted {
		t.Error("shuffling the lines changed the report")
	}
}

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, n := range []int{1, 20, maxExact, maxExact + 1, 50_000} {
		var values []float64
		var whole, part sketch
		for i := range n {
			values = append(values, 1e-4*float64(int64(1)<<random.IntN(24))*(1+random.Float64()))
			[]*sketch{&whole, &part, &part}[i%3].add(values[i])
		}
		whole.merge(&part)
		slices.Sort(values)
		for percent := 1; percent <= 100; percent++ {
			got, want := whole.quantile(float64(percent)/100), values[(percent*n+99)/100-1]
			if got < 0.992*want || got > 1.008*want || n <= maxExact && float32(got) != float32(want) {
				t.Errorf("p%d of %d values is %v, want %v", percent, n, got, want)
			}
		}
	}
}

func TestTextFromTheWireStaysText(t *testing.T) {
	const hostile = `<script>x</script>\u001b[2J\nfake row`
	file := stored("a", 0, good, `"outcome":"error","error_type":"`+hostile+`","model":"`+hostile+`","upstream":"`+hostile+`"`)
	r := summarize(t, Options{Plots: true}, file)
	var page strings.Builder
	expect(t, "error", r.WriteHTML(&page, 9), nil)
	expectText(t, page.String(), "&lt;script&gt;")
	lookup, _ := Find(t.Context(), sources(file), "a", Options{})
	if strings.Contains(page.String(), "<script") || strings.Contains(r.Text(9)+lookup.Text(), "\x1b") || strings.Contains(r.Text(9)+lookup.Text(), "\nfake") {
		t.Errorf("not escaped:\n%s\n%s", r.Text(9), lookup.Text())
	}
}

func TestPlotsCopeWithAnySpan(t *testing.T) {
	for _, file := range []string{
		"", stored("a", 0, refused), stored("a", 0, good, `"first_output_s":0`), stored("a", 0, good, `"first_output_s":1e300`),
		stored("a", 0, good, `"started_at":"0002-01-01T00:00:00Z"`) + stored("b", 0, good, `"started_at":"9999-01-01T00:00:00Z"`),
	} {
		var page strings.Builder
		expect(t, "error", summarize(t, Options{Plots: true}, file).WriteHTML(&page, 9), nil)
		if strings.Contains(page.String(), "NaN") || strings.Contains(page.String(), "Inf") || page.Len() > 20_000 {
			t.Errorf("%s gives:\n%s", file, &page)
		}
	}
}

func TestParseTime(t *testing.T) {
	now := noon.In(time.FixedZone("", 2*3600))
	for text, want := range map[string]string{
		"2026-03-01T10:00:00.5Z": "03-01 10:00:00.5", "2026-03-01T10:00+01:00": "03-01 09:00:00", "2026-03-01 10:00": "03-01 08:00:00",
		"2026-03-01 10:00:00 -0100": "03-01 11:00:00", "2026-03-01": "02-28 22:00:00", "90m": "03-01 10:30:00", "2d": "02-27 12:00:00",
		"today": "02-28 22:00:00", "yesterday": "02-27 22:00:00", "yesterday 9:30": "02-28 07:30:00",
		"13:55": "03-01 11:55:00", "14:05": "02-28 12:05:00", "11:00:30Z": "03-01 11:00:30",
	} {
		got, err := ParseTime(text, now)
		expect(t, text, fmt.Sprint(got.UTC().Format("01-02 15:04:05.9"), err), want+"<nil>")
	}
	for _, text := range []string{"", "tomorrow", "01/02/2026", "25:05", "5", "2026-13-01"} {
		_, err := ParseTime(text, now)
		expectText(t, fmt.Sprint(err), "is not a time")
	}
}
