package replay

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

// line returns a record that started this many seconds after noon.
func line(second float64, fields string) string {
	at := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC).Add(time.Duration(second * float64(time.Second)))
	return fmt.Sprintf(`{"version":1,"started_at":%q,%s}`+"\n", at.Format(time.RFC3339Nano), fields)
}

func answer(model, dialect string, input, output int) string {
	return fmt.Sprintf(`"request_model":%q,"dialect":%q,"outcome":"complete","input_tokens":%d,"output_tokens":%d`,
		model, dialect, input, output)
}

const unavailable = `"status":503,"skipped":"http_error"`

func read(t *testing.T, o Options, contents ...string) (*Schedule, error) {
	t.Helper()
	var names []string
	for _, content := range contents {
		name := filepath.Join(t.TempDir(), "records")
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		names = append(names, name)
	}
	return Read(t.Context(), names, o)
}

func mustRead(t *testing.T, o Options, contents ...string) *Schedule {
	t.Helper()
	s, err := read(t, o, contents...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	w.Write([]byte(text))
	w.Close()
	return out.String()
}

func TestRequestsKeepTheirMomentsAcrossFiles(t *testing.T) {
	s := mustRead(t, Options{Speed: 2},
		line(9, answer("c", "anthropic", 30, 3))+line(1, answer("a", "openai_chat", 10, 1)+`,"model":"fallback"`),
		gzipped(line(4, `"model":"b","dialect":"gemini","skipped":"not_stream","buffered":true,"input_tokens":20,"output_tokens":2`)+
			line(11, `"request_model":"e","dialect":"openai_embeddings","outcome":"complete","buffered":true,"input_tokens":7`)))
	want := []Request{
		{Model: "a", API: "chat", Stream: true, InputTokens: 10, OutputTokens: 1},
		{At: 1500 * time.Millisecond, Model: "b", API: "gemini", InputTokens: 20, OutputTokens: 2},
		{At: 4 * time.Second, Model: "c", API: "messages", Stream: true, InputTokens: 30, OutputTokens: 3},
		{At: 5 * time.Second, Model: "e", API: "embeddings", InputTokens: 7, OutputTokens: 2},
	}
	if !reflect.DeepEqual(s.Requests, want) || s.Guessed != 0 || s.Planned != 4 {
		t.Errorf("got %+v, of which %d guessed", s.Requests, s.Guessed)
	}
}

func TestARecordThatTellsLittleTakesItsModelsHabits(t *testing.T) {
	known := line(0, answer("m", "anthropic", 10, 100)) + line(1, answer("m", "anthropic", 20, 200)) +
		line(2, answer("m", "openai_chat", 9000, 9000)) + strings.Repeat(line(3, answer("big", "openai_responses", 500, 50)), 4)
	const left = `"request_model":"m","dialect":"anthropic","outcome":"aborted","abort_cause":"client_left",`
	typical := Request{Model: "m", API: "messages", Stream: true, InputTokens: 20, OutputTokens: 200}
	for fields, change := range map[string]func(*Request){
		`"request_model":"m",` + unavailable:                          func(*Request) {},
		`"request_model":"m","stream_requested":false,` + unavailable: func(r *Request) { r.Stream = false },
		unavailable: func(*Request) {}, // It takes Options.Model.
		`"request_model":"down",` + unavailable: func(r *Request) {
			r.Model, r.API, r.InputTokens, r.OutputTokens = "down", "responses", 500, 50
		},
		`"request_model":"m","skipped":"no_response","abort_cause":"client_left","wait_s":7`: func(r *Request) {
			r.LeaveAfter = 7 * time.Second
		},
		left + `"output_tokens":1,"output_frames":9,"duration_s":2,"final_silence_s":0.5`: func(r *Request) {
			r.LeaveAfter = 2500 * time.Millisecond
		},
		left + `"output_frames":900,"duration_s":2`: func(r *Request) { r.OutputTokens, r.LeaveAfter = 900, 2*time.Second },
	} {
		s := mustRead(t, Options{Speed: 10, Model: "m"}, known+line(10, fields))
		want := typical
		want.At = time.Second
		change(&want)
		if got := s.Requests[len(s.Requests)-1]; got != want || s.Guessed != 1 {
			t.Errorf("%s: got %+v and %d guessed, want %+v", fields, got, s.Guessed, want)
		}
	}
}

func TestASpokenAnswerIsAskedForAgain(t *testing.T) {
	for dialect, want := range map[string]string{"openai_chat": "audio", "openai_media": "speech", "raw_audio": "speech"} {
		s := mustRead(t, Options{Speed: 1}, line(0, answer("m", dialect, 5, 5)+`,"first_audio_s":1`))
		if got := s.Requests[0].API; got != want {
			t.Errorf("%s: got %s, want %s", dialect, got, want)
		}
	}
}

func TestWhatCannotBeReplayedIsCountedByReason(t *testing.T) {
	sound := answer("m", "openai_chat", 5, 5)
	s := mustRead(t, Options{Speed: 1}, line(0, sound)+line(0, sound+`,"side":"backend"`)+
		line(1, unavailable+`,"not_model":true`)+line(1, `"dialect":"jsonrpc","outcome":"complete"`)+line(1, unavailable)+
		line(1, sound+`,"transport":"websocket","turn":1`)+line(1, answer("m", "openai_chat", 2_000_000, 5))+
		line(1, answer("c", "cohere", 5, 5))+line(2, `"request_model":"c",`+unavailable)+`{"version":1,`+sound+"}\n"+`{"version":1,"sta`)
	want := map[string]int{
		backendSide: 1, notModel: 2, noModel: 1, webSocket: 1, tooLong: 1, "api_cohere": 2, noStart: 1, notRecord: 1,
	}
	if !reflect.DeepEqual(s.Skipped, want) || s.Planned != 1 || len(s.Recorded) != 1 || len(s.Notes) != 2 {
		t.Errorf("%d planned, skipped %v, recorded %v, notes %q", s.Planned, s.Skipped, s.Recorded, s.Notes)
	}
	if s.LeftOut != 6 {
		t.Errorf("%d requests to a model were left out, want 6", s.LeftOut)
	}
}

func TestUselessRecordsAreRefusedWithTheCause(t *testing.T) {
	sound := answer("m", "openai_chat", 5, 5)
	for want, content := range map[string]string{
		"there is no record":          "",
		"found no record":             "a prompt\n",
		"--model names one":           line(0, unavailable),
		"between 1970-01-01T00:00:00": line(0, sound) + `{"version":1,"started_at":"1970-01-01T00:00:00Z",` + sound + "}\n",
	} {
		if _, err := read(t, Options{Speed: 1}, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPromptsShareOnlyWhatWasCached(t *testing.T) {
	fields := answer("m", "openai_chat", 300, 5)
	records := strings.Repeat(line(0, fields), 2) +
		line(1, fields+`,"cached_input_tokens":100`) + line(2, fields+`,"cached_input_tokens":200`)
	var prompts [][]string
	for range 2 { // Two runs.
		s := mustRead(t, Options{Speed: 1}, records)
		for _, r := range s.Requests {
			prompts = append(prompts, strings.Fields(s.Choose(r, load.Ask{}).Messages[0].Text))
		}
	}
	for i, a := range prompts {
		for j, b := range prompts[:i] {
			shared := 0
			for shared < len(a) && a[shared] == b[shared] {
				shared++
			}
			want := 0
			if i%4 == 3 && j == i-1 {
				want = 100
			}
			const byChance = 5
			if len(a) != 300 || shared < want || shared > want+byChance {
				t.Errorf("prompts %d and %d share %d of %d words, want %d", i, j, shared, len(a), want)
			}
		}
	}
}

func TestRecordedFiguresAreThoseOfTheReport(t *testing.T) {
	var lines []string
	for i := range 200 {
		lines = append(lines, line(float64(i), answer("m", "openai_chat", 5, 5)+
			fmt.Sprintf(`,"output_frames":5,"first_output_s":%v,"inter_output_max_s":0.0%d,"duration_s":3`, float64(i*i%97)/100, i)))
	}
	records := strings.Join(lines, "")
	var tally summary.Tally
	for r, err := range record.Read(strings.NewReader(records)) {
		if err != nil {
			t.Fatal(err)
		}
		tally.Add(&r)
	}
	recorded := mustRead(t, Options{Speed: 1}, records).Recorded["m"]
	for _, m := range []summary.Measure{summary.FirstOutput, summary.LongestGap, summary.Duration} {
		got, _ := recorded.Figures[m.Name()].Value("p95")
		if want := tally.Times[m].Quantile(0.95); got != want || want == 0 {
			t.Errorf("%s: the p95 is %v here, and %v in the report", m, got, want)
		}
	}
}
