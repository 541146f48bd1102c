package report

import (
	"fmt"
	"strings"
	"testing"
)

const backend = `"side":"backend","entry_delay_s":0.05`

func TestTheTwoSidesAreJoined(t *testing.T) {
	const client = `"entry_delay_s":0.01`
	clients := line("sound", 0, good, client) + line("made", 0, garbled, client) + line("hid", 0, good, client) +
		line("passed", 0, garbled, client) + line("cached", 0, good, client) +
		line("left", 0, cut, client, `"abort_cause":"client_left"`) +
		// A client sent this id twice, and only its second request reached the backend.
		line("twice", 0, garbled, client) + line("twice", 60, good, client)
	backends := line("sound", 0.04, good, backend) + line("made", 0.04, good, backend) +
		line("hid", 0.04, good, backend, `"outcome":"error"`) + line("passed", 0.04, garbled, backend) +
		line("left", 0.04, cut, backend) + line("twice", 60.04, good, backend)
	for _, files := range [][]string{{clients, backends}, {backends, clients}} {
		r := summarize(t, Options{}, files...)
		expect(t, "requests", r.Total.Requests, 8)
		expect(t, "sides", r.Total.Sides, Sides{Joined: 6, FromBackend: 1, FromGateway: 1, Hidden: 1, NoVerdict: 1})
		expectText(t, r.Text(9), "made 1 fault, hid 1 and passed on 1, in 5 requests seen on both sides; no verdict on 1 request", "its delay was 40.0 ms at p50")
	}

	bySide := summarize(t, Options{By: []string{"side"}}, clients, backends)
	expect(t, "by side", fmt.Sprint(order(bySide), bySide.Groups[0].Requests, bySide.Total.Requests), "[client backend] 8 8")
	expect(t, "one side", summarize(t, Options{Where: where("side=backend")}, clients, backends).Total.Requests, 6)
	expectText(t, summarize(t, Options{}, backends).Text(9), "only with --by side")

	lookup, err := Find(t.Context(), sources(backends, clients), "made", Options{})
	expect(t, "error", err, nil)
	expectText(t, lookup.Text(), "request made state damaged: double_prefix gateway made the fault",
		"delayed the request by 40.0 ms", "request made side backend state ok")
}

func TestCausesFromOtherTapsAreJoined(t *testing.T) {
	records := line("left", 0, cut, `"upstream":"a","log_key":"1","slo":"failed"`) +
		line("reset", 0, cut, `"upstream":"a","log_key":"2"`) + line("lost", 0, cut, `"upstream":"a","log_key":"3"`) +
		line("hung", 0, abandoned, `"abort_cause":"unknown","log_key":"4","slo":"failed"`) +
		line("refused", 0, abandoned, `"abort_cause":"unknown","log_key":"5"`)
	cause := func(key, fields string) string { return line("", 0, `"kind":"cause","log_key":"`+key+`"`, fields) }
	causes := cause("1", `"abort_cause":"client_left"`) + cause("2", `"abort_cause":"upstream_reset"`) +
		cause("4", `"abort_cause":"client_left","upstream":"b","labels":{"pool":"blue"}`) +
		cause("5", `"status":502,"abort_cause":"other","error_source":"gateway","upstream":"a"`) + cause("9", `"abort_cause":"client_left"`)
	for _, files := range [][]string{{records, causes}, {causes, records}} {
		r := summarize(t, Options{By: []string{"upstream", "pool"}, Objectives: objectives("first_output=2s")}, files...)
		expect(t, "input", fmt.Sprint(r.Input.Records, r.Input.CausesJoined, r.Input.SkippedLines), "5 4 0")
		expect(t, "groups", order(r), "[a/(none) b/blue]")
		expect(t, "results", r.Total.Results, "map[failed:2 first_output:1]")
		expectText(t, r.Text(9), "aborted: upstream_reset 1", "http_error 502 from the gateway 1",
			"1 of 5 outcomes are unknown")
	}
	expect(t, "judged again without limits", summarize(t, Options{}, records, causes).Total.States,
		"map[damaged:0 failed:2 gave_up:1 left:1 ok:0 other:0 rejected:0 slow:0 unknown:1]")

	lookup, _ := Find(t.Context(), sources(records, causes), "hung", Options{})
	expectText(t, lookup.Text(), "gave_up: client_left before any output", "upstream b labels pool=blue")
}

func TestLookupIsBounded(t *testing.T) {
	file := strings.Repeat(line("a", 0, good, `"trace_id":"t"`), maxMatches+1)
	lookup, _ := Find(t.Context(), sources(file), "t", Options{})
	expect(t, "records", len(lookup.Records), maxMatches)
	expectText(t, lookup.Text(), "Only 100 of the 101 records")
	lookup, _ = Find(t.Context(), sources(file), "b", Options{})
	expectText(t, lookup.Text(), "None of 101 records has that request id")
}

func TestAShedBackendSideGivesNoVerdict(t *testing.T) {
	file := line("a", 0, garbled) + line("a", 0, backend, `"status":200,"skipped":"capacity"`)
	r := summarize(t, Options{}, file)
	expect(t, "sides", r.Total.Sides, Sides{Joined: 1, NoVerdict: 1})
	expect(t, "finding", found(r, "Gateway"), "[no verdict on 1 request that one side did not follow to the end]")
	lookup, _ := Find(t.Context(), sources(file), "a", Options{})
	expectText(t, lookup.Text(), "gateway no verdict")
}

func TestClockSkewLeavesTheGatewaysDelayUnchanged(t *testing.T) {
	for _, skew := range []float64{-0.15, 0, 0.15} {
		entry := func(seconds float64) string { return fmt.Sprintf(`"entry_delay_s":%.3f`, seconds+skew) }
		for _, own := range []string{entry(0.201), entry(0.9) + `,"gateway_delay_s":0.2`} {
			r := summarize(t, Options{}, line("a", skew, good, entry(0.001)), line("a", 0.2+skew, good, backend, own))
			expect(t, own, r.Total.Times["gateway_delay_s"].P50, 0.2)
		}
	}
}

func TestTurnsOfASocket(t *testing.T) {
	const socket = `"transport":"websocket","request_model":"voice"`
	file := line("call", 0, good, socket, `"turn":1`) + line("call", 0, good, socket, `"turn":2,"outcome":"error","close_code":1011`) +
		line("call", 9, socket, `"outcome":"error","close_code":1008`) + line("plain", 0, good)
	r := summarize(t, Options{By: []string{"turn", "close_code"}, Where: where("transport=websocket")}, file)
	expect(t, "groups and notes", fmt.Sprint(order(r), r.Input.Notes), "[2/1011 (none)/1008 1/(none)] []")
	expectText(t, r.Text(9), "most often error (socket closed with 1011)", "2 as turns of a WebSocket")
	lookup, _ := Find(t.Context(), sources(file), "call", Options{})
	expectText(t, lookup.Text(), "socket turn 1 state ok", "socket turn 2, closed with 1011 state failed",
		"socket outside any turn, closed with 1008 state rejected")
}
