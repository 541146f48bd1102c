package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestOneRequestOutranksNobody(t *testing.T) {
	r := summarize(t, Options{}, many(1, "lone", 0, refused), many(150, "large", 0, refused), many(850, "large", 0, good))
	expect(t, "order", order(r), "[large lone]")
	expectText(t, r.Text(9), "Worst upstream=large: 150 of 1,000 requests in trouble (15%), most often http_error 503")

	r = summarize(t, Options{}, many(1, "lone", 0, good, `"first_output_s":65`), many(784, "large", 0, good, `"first_output_s":3`))
	expect(t, "slowest", found(r, "Slowest"), "[upstream=large: TTFT p95 3.00 s"+tooFewElsewhere+"]")
}

func TestNobodyIsNamedWhereGroupsDoNotDiffer(t *testing.T) {
	r := summarize(t, Options{}, many(10, "a", 0, refused), many(500, "a", 0, good),
		many(12, "b", 0, refused), many(500, "b", 0, good, `"first_output_s":0.11`))
	expect(t, "named", append(found(r, "Worst"), found(r, "Slowest")...), "[]")
	expectText(t, r.Text(9), "Trouble in no group clearly more than in the others: 22 of 1,022", "Latest b-")
}

func TestOneOrdinaryRequestMakesNoGroupSlowest(t *testing.T) {
	r := summarize(t, Options{}, many(1, "lone", 0, good), many(80, "large", 0, good, `"first_output_s":0.09`),
		many(20, "large", 0, good, `"first_output_s":0.2`))
	expect(t, "slowest", found(r, "Slowest"), "[]")
}

func TestGroupsThatAreAsBadAreNamedToo(t *testing.T) {
	var files []string
	for i := range 30 {
		files = append(files, many(100, fmt.Sprint("r", i), 0, good), many(1, fmt.Sprint("r", i), 0, refused))
	}
	for i := range 5 {
		files = append(files, many(30, fmt.Sprint("r", i), 1, refused))
	}
	const slow = `"first_output_s":3`
	r := summarize(t, Options{}, append(files, many(100, "s1", 0, good, slow), many(100, "s2", 0, good, slow))...)
	expectText(t, r.Text(1), "Worst upstream=r0", "As bad upstream=r1: 31 of 131 requests", "As bad and 1 more group",
		"Slowest upstream=s1", "As slow upstream=s2: TTFT p95 3.00 s", "s2 100 0%")
}

func TestToRejectEverythingIsWorse(t *testing.T) {
	r := summarize(t, Options{SplitAt: noon}, many(100, "a", -9, good), many(100, "a", 0, refused, `"status":404`))
	expect(t, "worse", found(r, "Worse"), "[upstream=a: rejected 0% → 100%]")
}

func TestASlowDecoderIsNamed(t *testing.T) {
	r := summarize(t, Options{Plots: true}, many(50, "a", 0, good, `"time_per_output_token_s":0.04`),
		many(50, "b", 0, good, `"time_per_output_token_s":0.4`))
	expect(t, "slowest", found(r, "Slowest"), "[upstream=b: TPOT p95 400.0 ms against 40.0 ms elsewhere]")
	expectText(t, pageOf(t, r, 9), "Time per output token (TPOT), by percentile")
}

func TestWaitsThatBroughtNothingCount(t *testing.T) {
	r := summarize(t, Options{}, many(8, "hangs", 0, abandoned), many(2, "hangs", 0, refused, `"status":504,"wait_s":15`),
		many(30, "fine", 0, good), many(3, "errs", 0, refused))
	expect(t, "slowest", found(r, "Slowest"),
		"[upstream=hangs: TTFT p95 15.00 s against 100.0 ms elsewhere, counting the waits of 8 clients that left and 2 timeouts]")
}

func TestWorseNamesWhatGotWorse(t *testing.T) {
	const slow = `"first_output_s":3`
	r := summarize(t, Options{SplitAt: noon},
		many(100, "always", -9, good, slow), many(100, "always", 0, good, slow),
		many(100, "slower", -9, good), many(100, "slower", 0, good, `"first_output_s":0.5`),
		many(100, "mended", -9, refused), many(100, "mended", 0, good),
		many(3, "few", -9, good), many(2, "few", 0, good, `"first_output_s":0.3`))
	expect(t, "worse", found(r, "Worse"), "[upstream=slower: TTFT p95 100.0 ms → 500.0 ms all requests: TTFT p50 100.0 ms → 500.0 ms]")
	expect(t, "better", found(r, "Better"), "[upstream=mended: trouble 100% → 0% all requests: trouble 33% → 0%]")
	expect(t, "requests", []int{r.Total.Before.Requests, r.Total.After.Requests, r.Total.Requests}, "[303 302 605]")
}

func TestToStopAnsweringIsNotBetter(t *testing.T) {
	r := summarize(t, Options{SplitAt: noon},
		many(100, "slow", -9, good, `"first_output_s":3`), many(100, "slow", 0, refused),
		many(100, "fine", -9, good), many(100, "fine", 0, good))
	expect(t, "better", found(r, "Better"), "[]")
	expectText(t, r.Text(9), "Worse upstream=slow: trouble 0% → 100%")
}

func TestTheWorstGroupsFailuresCanBeLookedUp(t *testing.T) {
	files := []string{
		many(60, "it's", 0, refused), many(40, "it's", 0, good), line("", 50, refused, `"upstream":"it's"`),
		many(200, "b", 60, refused), many(9800, "b", 60, good),
	}
	for _, split := range []time.Time{{}, noon.Add(time.Hour)} {
		r := summarize(t, Options{SplitAt: split, Files: []string{"a b.jsonl"}}, files...)
		expect(t, "ids", found(r, "Latest"), strings.ReplaceAll("[X-59, X-58, X-57]", "X", fmt.Sprint("it's-", len(refused)+2)))
		expect(t, "command", found(r, "List them"),
			`[ssetap report 'a b.jsonl' --where state=trouble --where 'upstream=it'\''s' --by request_id --top 61]`)
	}
}

func TestEveryFormStatesTheFilter(t *testing.T) {
	o := Options{Where: where("state=failed", "state=slow"), Since: noon, Until: noon.Add(time.Hour), Plots: true}
	r := summarize(t, o, many(2, "a", 0, refused), many(98, "a", 0, good))
	want := "state=failed or state=slow, since " + moment(o.Since) + ", until " + moment(o.Until)
	expect(t, "the first line", strings.HasPrefix(r.Text(9), "Filter     "+want), true)
	expectText(t, pageOf(t, r, 9), "<dt>Filter<dd>state=failed or state=slow, since")
	text, _ := json.Marshal(r)
	expectText(t, string(text), `"where":{"state":["failed","slow"]},"since":"2026-03-01T12:00:00Z","until":"2026-03-01T13:00:00Z"`)
}

func TestUnknownOutcomesComeFirst(t *testing.T) {
	r := summarize(t, Options{}, many(200, "a", 0, `"status":200,"skipped":"disconnected"`), many(100, "a", 1, good))
	expect(t, "the first line", strings.HasPrefix(r.Text(9), "Unknown    200 of 300 outcomes are unknown (66.7%)"), true)
	expectText(t, r.Text(9), "0 in trouble (0% of the 100 that count, with 66.7% unknown)", "trouble unknown a 300 0% 66.7%")
}

func TestWhatIsNamedIsShownAndWhatIsCutIsSaid(t *testing.T) {
	files := []string{many(100, "slow", 0, good, `"first_output_s":3`)}
	for i := range 29 {
		name := fmt.Sprint("r", i)
		files = append(files, many(99, name, 0, good), many(1, name, 0, fmt.Sprintf(`"outcome":"error","error_type":"e%d"`, i%14)))
	}
	r := summarize(t, Options{Plots: true}, files...)
	expectText(t, r.Text(10), "Slowest upstream=slow", "slow 100 0% - (all) 3,000 1% 29 19 more not shown.", "4 more not shown.")
	expectText(t, pageOf(t, r, 10), `<span class="legend bad">upstream=slow</span>`, "<b>upstream=slow</b>", "19 more not shown.")
}

func TestAnAttemptIsChargedToItsReplica(t *testing.T) {
	const retried = `"first_output_s":5.1,"duration_s":5.11,"state":"slow","slo":"first_output","attempts":2,"retry_wait_s":5,` +
		`"failed_attempts":[{"upstream":"dead","status":504,"duration_s":5}]`
	files := []string{many(30, "a", 0, good, retried), many(30, "a", 1, good), many(30, "b", 0, good)}
	for _, limits := range [][]string{nil, {"first_output=2s"}} {
		r := summarize(t, Options{Objectives: objectives(limits...)}, files...)
		expectText(t, r.Text(9), "Worst upstream=dead: 30 of 30 attempts in trouble (100%), most often retried after http_error 504",
			"Slowest upstream=dead", "retried after http_error 504 30 upstream=dead (30)")
		healthy := r.Groups[1]
		expect(t, "the replica that answered", fmt.Sprint(healthy.Key, healthy.Trouble, healthy.Times["first_output_s"].Max), "map[upstream:a] 0 0.1")
		expect(t, "the users", fmt.Sprint(r.Total.Requests, r.Total.Trouble, r.Total.Times["first_output_s"].Max), "90 30 5.1")
	}
	byRoute := summarize(t, Options{By: []string{"route"}}, files...).Groups[0]
	expect(t, "a route", fmt.Sprint(byRoute.Trouble, byRoute.FailedAttempts, byRoute.Retried), "30 0 30")
	listed := summarize(t, Options{By: []string{"request_id"}, Where: where("upstream=dead", "state=trouble")}, files...)
	expect(t, "the dead replica's requests", len(listed.Groups), 30)
	expect(t, "the latest is first", strings.HasSuffix(order(listed)[0], "-29"), true)
	lookup, _ := Find(t.Context(), sources(line("x", 0, good, retried)), "x", Options{})
	expectText(t, lookup.Text(), "tried first dead: http_error 504 after 5.00 s")
}

func TestAStrayRecordCostsThePlotsNoDetail(t *testing.T) {
	files := []string{line("old", 0, good, `"started_at":"1970-01-01T00:00:01Z"`)}
	for i := range 240 {
		files = append(files, line(fmt.Sprint(i), float64(60*i), good))
	}
	r := summarize(t, Options{Plots: true}, files...)
	s := r.timeline.span()
	expect(t, "steps, their width and strays", []any{len(s.steps), s.width, s.strays}, "[48 300 1]")
	expectText(t, pageOf(t, r, 9), "leave out 1 request that began far from the others")
}
