package report

import (
	"fmt"
	"strings"
	"testing"
)

const backend = `"side":"backend","entry_delay_s":0.05`

func TestTheTwoSidesAreJoined(t *testing.T) {
	const client = `"entry_delay_s":0.01`
	clients := stored("sound", 0, good, client) + stored("made", 0, garbled, client) + stored("hid", 0, good, client) +
		stored("passed", 0, garbled, client) + stored("cached", 0, good, client) +
		stored("left", 0, cut, client, `"abort_cause":"client_left"`) +
		// A client sent this id twice, and only its second request reached the backend.
		stored("twice", 0, garbled, client) + stored("twice", 60, good, client)
	backends := stored("sound", 0.04, good, backend) + stored("made", 0.04, good, backend) +
		stored("hid", 0.04, good, backend, `"outcome":"error"`) + stored("passed", 0.04, garbled, backend) +
		stored("left", 0.04, cut, backend) + stored("twice", 60.04, good, backend)
	for _, files := range [][]string{{clients, backends}, {backends, clients}} {
		r := summarize(t, Options{}, files...)
		expect(t, "requests", r.Total.Requests, 8)
		expect(t, "sides", r.Total.Sides, Sides{Joined: 6, FromBackend: 1, FromGateway: 1, Hidden: 1})
		expectText(t, r.Text(9), "made 1 fault, hid 1 and passed on 1, in 6 requests seen on both sides; its delay was 40.0 ms at p50")
	}

	bySide := summarize(t, Options{By: []string{"side"}}, clients, backends)
	expect(t, "by side", fmt.Sprint(order(bySide), bySide.Groups[0].Requests, bySide.Total.Requests), "[backend client] 6 8")
	expect(t, "one side", summarize(t, Options{Where: map[string]string{"side": "backend"}}, clients, backends).Total.Requests, 6)
	expectText(t, summarize(t, Options{}, backends).Text(9), "only with --by side")

	lookup, err := Find(t.Context(), sources(backends, clients), "made", Options{})
	expect(t, "error", err, nil)
	expectText(t, lookup.Text(), "request made state damaged: double_prefix gateway made the fault",
		"delayed the request by 40.0 ms", "request made side backend state ok")
}

func TestCausesFromOtherTapsAreJoined(t *testing.T) {
	records := stored("left", 0, cut, `"upstream":"a","log_key":"1","slo":"failed"`) +
		stored("reset", 0, cut, `"upstream":"a","log_key":"2"`) + stored("lost", 0, cut, `"upstream":"a","log_key":"3"`) +
		stored("hung", 0, abandoned, `"abort_cause":"unknown","log_key":"4","slo":"failed"`) +
		stored("refused", 0, abandoned, `"abort_cause":"unknown","log_key":"5"`)
	line := func(key, fields string) string { return stored("", 0, `"kind":"cause","log_key":"`+key+`"`, fields) }
	causes := line("1", `"abort_cause":"client_left"`) + line("2", `"abort_cause":"upstream_reset"`) +
		line("4", `"abort_cause":"client_left","upstream":"b","labels":{"pool":"blue"}`) +
		line("5", `"status":502,"abort_cause":"other","error_source":"gateway","upstream":"a"`) + line("9", `"abort_cause":"client_left"`)
	for _, files := range [][]string{{records, causes}, {causes, records}} {
		r := summarize(t, Options{By: []string{"upstream", "pool"}, Objectives: objectives("first_output=2s")}, files...)
		expect(t, "input", fmt.Sprint(r.Input.Records, r.Input.CausesJoined, r.Input.SkippedLines), "5 4 0")
		expect(t, "groups", order(r), "[a/(none) b/blue]")
		expect(t, "results", r.Total.Results, "map[failed:3 first_output:1]")
		expectText(t, r.Text(9), "aborted: unknown 1", "aborted: upstream_reset 1", "http_error 502 from the gateway 1",
			"Counted 1 cut of unknown cause as failed")
	}
	expect(t, "stored verdicts", summarize(t, Options{}, records, causes).Total.States["failed"], 3)

	lookup, _ := Find(t.Context(), sources(records, causes), "hung", Options{})
	expectText(t, lookup.Text(), "gave_up (client_left before any output)", "upstream b labels pool=blue")
}

func TestLookupIsBounded(t *testing.T) {
	file := strings.Repeat(stored("a", 0, good, `"trace_id":"t"`), maxMatches+1)
	lookup, _ := Find(t.Context(), sources(file), "t", Options{})
	expect(t, "records", len(lookup.Records), maxMatches)
	expectText(t, lookup.Text(), "Only 100 of the 101 records")
	lookup, _ = Find(t.Context(), sources(file), "b", Options{})
	expectText(t, lookup.Text(), "None of 101 records has that request id")
}
