package main

import (
	"os"
	"strings"
	"testing"
)

func TestReportCommand(t *testing.T) {
	const line = `{"version":1,"request_id":"a","started_at":"2026-03-01T12:00:00Z","upstream":"r1","outcome":"truncated"}` + "\n"
	t.Chdir(t.TempDir())
	if err := os.WriteFile("a.jsonl", []byte(line), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		args   string
		status int
		want   string
	}{
		{"a.jsonl", 0, "upstream=r1: 1 of 1 request in trouble"},
		{"a.jsonl ./a.jsonl - - --json", 0, `"requests":2`},
		{"- --request a", 0, "failed: truncated"},
		{"a.jsonl --html page.html", 0, "Trouble"},
		{"a.jsonl --html page.html --where upstream=r1 --by model", 0, "model=(none)"},
		{"a.jsonl --request b", 1, "None of 1 record"},
		{"a.jsonl --since 2026-03-02T00:00Z", 1, "none of 1 record matches"},
		{"a.jsonl --html absent/page.html", 2, "Trouble"},
		{"--html a.jsonl -", 2, "would overwrite a.jsonl"},
		{"a.jsonl absent.jsonl", 2, "absent.jsonl: no such file"},
		{".", 2, "is a folder"},
		{"a.jsonl --since noon", 2, `--since: "noon" is not a time`},
		{"a.jsonl --html -", 2, "--html needs a file's name"},
		{"a.jsonl --since 1h --until 2h", 2, "--since must be before --until"},
		{"a.jsonl --since 1h --split-at 2h", 2, "--split-at must be between"},
		{"a.jsonl --slo ttft=1s", 2, `no limit "ttft"`},
		{"a.jsonl --where state=failed --where state=ok", 0, "1 of 1 request in trouble"},
		{"a.jsonl --where state=other", 2, "choose from failed, rejected"},
		{"a.jsonl --where state", 2, "write it as NAME=VALUE"},
		{"a.jsonl --top 0", 2, "--top"},
		{"a.jsonl --by=", 2, "--by"},
		{"a.jsonl --request=", 2, "--request needs an id"},
		{"a.jsonl --request a --html page.html", 2, "can't be used together"},
	} {
		var out strings.Builder
		status := run(t.Context(), strings.Fields("report "+test.args), console{strings.NewReader(line), &out, &out})
		if status != test.status || !strings.Contains(out.String(), test.want) {
			t.Errorf("%s: status %d, want %d and %q in:\n%s", test.args, status, test.status, test.want, &out)
		}
	}
	if page, _ := os.ReadFile("page.html"); !strings.Contains(string(page), "<svg") {
		t.Errorf("the page has no plot: %s", page)
	}
}

func TestReportReadsEveryRecordOfAnArray(t *testing.T) {
	// This is what `jq -sc .` makes of a file of records.
	array := "[" + strings.TrimSuffix(strings.Repeat(`{"version":1,"outcome":"complete"},`, 500), ",") + "]\n"
	var out strings.Builder
	status := run(t.Context(), []string{"report", "-"}, console{strings.NewReader(array), &out, &out})
	if status != 0 || !strings.Contains(out.String(), "500, 0 in trouble") || strings.Contains(out.String(), "Skipped") {
		t.Errorf("status %d:\n%s", status, &out)
	}
}

// writerFunc calls a function for each write.
type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestThePageIsWrittenBeforeAClosedPipeCanEndTheReport(t *testing.T) {
	t.Chdir(t.TempDir())
	out := writerFunc(func() {
		if _, err := os.Stat("page.html"); err != nil {
			t.Errorf("the report prints before it has written the page: %v", err)
		}
	})
	in := strings.NewReader(`{"version":1,"outcome":"complete"}`)
	status := run(t.Context(), strings.Fields("report - --html page.html"), console{in, out, out})
	if status != 0 {
		t.Errorf("status %d", status)
	}
}
