package report

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/summary"
)

func TestRequestsAreChosenByState(t *testing.T) {
	file := line("a", 0, good) + line("b", 0, refused) + line("c", 0, abandoned) + line("d", 0, refused)
	failed := summarize(t, Options{By: []string{"request_id"}, Where: where("state=failed")}, file)
	expect(t, "failed requests", order(failed), "[b d]")
	either := summarize(t, Options{By: []string{"request_id"}, Where: where("state=ok", "state=gave_up")}, file)
	expect(t, "either value", order(either), "[c a]")
	expect(t, "any trouble", summarize(t, Options{Where: where("state=trouble")}, file).Total.Requests, 3)
	expect(t, "states", order(summarize(t, Options{By: []string{"state"}}, file)), "[failed gave_up ok]")
}

func TestALimitOnAnAbsentRouteIsNoted(t *testing.T) {
	r := summarize(t, Options{Objectives: objectives("lm:gap=1s", "llm:gap=1s")}, line("a", 0, good, `"route":"llm"`))
	expect(t, "notes", r.Input.Notes, "[No request matches --slo lm:gap=1s.]")
}

func TestStoredVerdictsStandUnlessLimitsAreGiven(t *testing.T) {
	file := line("a", 0, good, `"slo":"gap"`) + line("b", 0, good, `"slo":"met"`)
	expectText(t, summarize(t, Options{}, file).Text(9), "50% of 2 judged requests met the tap's objectives")
	expect(t, "judged again", summarize(t, Options{Objectives: objectives("gap=1s")}, file).Total.Results, "map[met:2]")
	if text := summarize(t, Options{}, line("a", 0, good)).Text(9); strings.Contains(text, "met") {
		t.Errorf("with no objective:\n%s", text)
	}
}

func TestOnlyAModelsOwnTimesCount(t *testing.T) {
	file := line("a", 0, good, `"input_tokens":3,"output_tokens":5,"burst":true`) +
		line("feed", 0, good, `"dialect":"generic"`) +
		line("paused", 0, good, `"uncertain":["first_output_s"]`) +
		line("whole", 0, `"skipped":"not_stream","buffered":true,"status":200,"duration_s":7,"output_tokens":10`)
	reply := func(path string) string {
		return line(path, 0, good, `"burst":true,"labels":{"response_path":"`+path+`"}`)
	}
	total := summarize(t, Options{}, file, reply("cache"), reply("fast_response"), reply("looper")).Total
	expect(t, "requests that went well", total.States["ok"], 7)
	expect(t, "first outputs", total.time(summary.FirstOutput).Count, 1)
	expect(t, "whole answers", total.time(summary.WholeDuration).Max, 7)
	expect(t, "counts", total.Sums, summary.Sums{InputTokens: 3, OutputTokens: 15, Buffered: 1, Bursts: 1, RouterReplies: 3})
}

func TestGroupingAndChoosing(t *testing.T) {
	file := line("a", -60, good, `"labels":{"team":"x","model":"label"},"fields":{"tenant":"acme"}`) +
		line("b", 0, garbled, `"labels":{"team":"y"},"fields":{"tenant":"acme"}`) +
		line("c", 60, good, `"first_output_s":1`) +
		`{"version":1,"request_id":"undated","outcome":"complete"}`
	ids := []string{"request_id"}
	for _, test := range []struct {
		options Options
		want    string
	}{
		{Options{By: []string{"team", "tenant"}}, "[y/acme (none)/(none) x/acme]"},
		{Options{By: []string{"model", "labels.model"}}, "[m/(none) (none)/(none) m/label]"},
		{Options{By: ids, Where: where("tenant=acme", "team=x")}, "[a]"},
		{Options{By: ids, Where: where("fields.tenant=")}, "[c undated]"},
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
	expectText(t, r.Text(1), "request_id=__overflow__ (5)", "more than 10,000 groups")
}

func TestOrderOfTheInputDoesNotMatter(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var lines []string
	for i := range 3000 {
		kind := []string{good, good, good, garbled, refused, abandoned}[random.IntN(6)]
		extra := fmt.Sprintf(`"upstream":"r%d","first_output_s":%.6f`, i%2, random.Float64())
		lines = append(lines, line(fmt.Sprint(i), float64(i-100), kind, extra))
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

func TestTextFromTheWireStaysText(t *testing.T) {
	const hostile = `<script>x</script>\u001b[2J\nfake row`
	file := line("a", 0, good, `"outcome":"error","error_type":"`+hostile+`","model":"`+hostile+`","upstream":"`+hostile+`"`)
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
		"", line("a", 0, refused), line("a", 0, good, `"first_output_s":0`), line("a", 0, good, `"first_output_s":1e300`),
		line("a", 0, good, `"started_at":"0002-01-01T00:00:00Z"`) + line("b", 0, good, `"started_at":"9999-01-01T00:00:00Z"`),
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

func TestARecordThatCouldNotBeTimedIsNotJudged(t *testing.T) {
	file := line("timed", 0, good, `"slo":"met"`) + line("untimed", 0, good, `"uncertain":["first_output_s"]`)
	expect(t, "as stored", summarize(t, Options{}, file).Total.Results, "map[met:1]")
	again := summarize(t, Options{Objectives: objectives("first_output=1s")}, file).Total
	expect(t, "judged again", fmt.Sprint(again.Results, again.States["unknown"]), "map[met:1] 1")
}

func TestTheStoredStateStands(t *testing.T) {
	file := line("a", 0, good, `"state":"slow","slo":"duration"`) + line("b", 0, good, `"state":"of a later release"`) +
		line("c", 0, cut, `"slo":"failed"`)
	r := summarize(t, Options{}, file)
	expectText(t, r.Text(9), `such as "of a later release", counts as unknown`)
	total := r.Total
	expect(t, "slow, unknown and verdicts", fmt.Sprint(total.States["slow"], total.States["unknown"], total.Results), "1 2 map[duration:1]")
}

func TestAnErrorIsFoundByTheModelThatWasAskedFor(t *testing.T) {
	files := []string{many(12, "a", 0, refused, `"request_model":"small"`), many(288, "a", 0, good, `"request_model":"large"`)}
	expectText(t, summarize(t, Options{By: []string{"request_model"}}, files...).Text(9), "Worst request_model=small: 12 of 12")
	expect(t, "chosen", summarize(t, Options{Where: where("request_model=small")}, files...).Total.Requests, 12)
}

func TestOtherTrafficIsInNoShareOfAModels(t *testing.T) {
	r := summarize(t, Options{}, many(5, "a", 0, refused), many(5, "a", 0, good), many(4, "a", 0, refused, `"status":404`),
		many(90, "a", 0, good, `"dialect":"generic","not_model":true`), many(3, "a", 0, refused, `"not_model":true`))
	expect(t, "requests and share", fmt.Sprint(r.Total.Requests, r.Total.States["other"], r.Total.TroubleShare), "107 93 0.5")
	expectText(t, r.Text(9), "Requests 14, 5 in trouble (50% of the 10 that count)", "Other 93 requests not to a model, 3 in trouble")
}
