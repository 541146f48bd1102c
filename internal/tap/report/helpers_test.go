package report

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/summary/stored"
	"github.com/ssetap/ssetap/sse/record"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

// Parts of records. A later field of the same name replaces an earlier one.
const (
	good      = `"status":200,"dialect":"openai_chat","model":"m","outcome":"complete","output_frames":2,"first_output_s":0.1,"inter_output_mean_s":0.01,"inter_output_max_s":0.01,"duration_s":0.11`
	garbled   = good + `,"malformed":{"double_prefix":1}`
	cut       = good + `,"outcome":"aborted","abort_cause":"unknown","final_silence_s":0.01`
	refused   = `"skipped":"http_error","status":503,"wait_s":0.01`
	abandoned = `"skipped":"no_response","abort_cause":"client_left","wait_s":12`
)

// line returns a record that began this many seconds after noon.
func line(id string, seconds float64, parts ...string) string {
	at := noon.Add(time.Duration(seconds * float64(time.Second))).Format(time.RFC3339Nano)
	return fmt.Sprintf(`{"version":1,"request_id":%q,"started_at":%q,%s}`+"\n", id, at, strings.Join(parts, ","))
}

// many returns n records of one replica, a millisecond apart.
func many(n int, upstream string, seconds float64, parts ...string) string {
	var lines strings.Builder
	for i := range n {
		id := fmt.Sprint(upstream, "-", len(fmt.Sprint(parts)), "-", i)
		lines.WriteString(line(id, seconds+float64(i)/1000, append(parts, fmt.Sprintf(`"upstream":%q`, upstream))...))
	}
	return lines.String()
}

func sources(files ...string) (all []stored.Source) {
	for i, content := range files {
		all = append(all, stored.Source{Name: fmt.Sprint("file", i), Open: func() (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader(content)), nil
		}})
	}
	return all
}

func summarize(t *testing.T, o Options, files ...string) *Report {
	t.Helper()
	if o.By == nil {
		o.By = []string{"upstream"}
	}
	r, err := Summarize(t.Context(), sources(files...), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func objectives(values ...string) record.Objectives {
	parsed, err := record.ParseObjectives(values...)
	if err != nil {
		panic(err)
	}
	return parsed
}

// expect compares by the printed form.
func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// expectText looks for each part in a text whose runs of white space have become one space.
func expectText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func order(r *Report) (names []string) {
	for _, g := range r.Groups {
		names = append(names, strings.Join(g.cells(), "/"))
	}
	return names
}

func where(conditions ...string) Filter {
	filter, err := ParseFilter(conditions...)
	if err != nil {
		panic(err)
	}
	return filter
}

// found returns the findings that have this title.
func found(r *Report, title string) (texts []string) {
	for _, f := range r.findings {
		if f.Title == title {
			texts = append(texts, f.Text)
		}
	}
	return texts
}

func pageOf(t *testing.T, r *Report, top int) string {
	t.Helper()
	var page strings.Builder
	if err := r.WriteHTML(&page, top); err != nil {
		t.Fatal(err)
	}
	return page.String()
}
