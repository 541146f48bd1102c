package load

import (
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ssetap/ssetap/internal/soak/mock"
)

const token = `data: {"choices":[{"index":0,"delta":{"content":"a"}}]}` + "\n\n"

// readPaced reads, on a made-up clock, a stream with a token after each of these waits and then this ending.
func readPaced(t *testing.T, waits []time.Duration, ending string, request Request) (got Result) {
	synctest.Test(t, func(*testing.T) {
		body, writer := io.Pipe()
		go func() {
			for _, wait := range waits {
				time.Sleep(wait)
				io.WriteString(writer, token)
			}
			io.WriteString(writer, ending+"data: [DONE]\n\n")
			writer.Close()
		}()
		got.readStream(&http.Response{Body: body}, request, time.Now())
	})
	return got
}

func every(wait time.Duration, n int) []time.Duration { return slices.Repeat([]time.Duration{wait}, n) }

func TestBursts(t *testing.T) {
	for name, c := range map[string]struct {
		waits []time.Duration
		want  bool
	}{
		"paced":             {every(time.Millisecond, 64), false},
		"all at once":       {slices.Concat(every(time.Second, 1), every(0, 19)), true},
		"too short to tell": {every(0, 19), false},
		"90% in the middle": {slices.Concat(every(time.Second, 2), every(500*time.Microsecond, 17), every(time.Second, 1)), true},
		"85%":               {slices.Concat(every(time.Second, 4), every(0, 16)), false},
		"two halves":        {slices.Concat(every(0, 32), every(time.Second, 1), every(0, 31)), false},
	} {
		if got := readPaced(t, c.waits, "", Request{}); got.Burst != c.want {
			t.Errorf("%s: burst %v", name, got.Burst)
		}
	}
}

func TestASlowReaderStillSeesABurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got Result
		slow := Request{OnFrame: func(bool, float64) { time.Sleep(time.Millisecond) }}
		got.readStream(&http.Response{Body: io.NopCloser(strings.NewReader(strings.Repeat(token, 1000)))}, slow, time.Now())
		if !got.Burst {
			t.Error("the time spent on each frame hid the burst")
		}
	})
}

func TestHiddenReasoningIsNoPartOfTheTimePerToken(t *testing.T) {
	const usage = `data: {"choices":[],"usage":{"completion_tokens":1001,"completion_tokens_details":{"reasoning_tokens":990}}}`
	got := readPaced(t, every(100*time.Millisecond, 11), usage+"\n\n", Request{})
	if seconds, measured := got.TimePerOutputToken(); !measured || math.Abs(seconds-0.1) > 1e-9 {
		t.Errorf("got %v, %v", seconds, measured)
	}
}

func TestAClientHangsUp(t *testing.T) {
	url, records := serve(t, mock.Config{Frames: 2, Interval: time.Hour})
	request := ask(t, url, "chat", true)
	request.HangUpAfter = 1
	got, sent := newClient(t, true).Do(t.Context(), request, "id"), <-records
	if got.Cause != HungUp || got.OutputFrames != 1 || sent.Outcome != "aborted" {
		t.Errorf("sent %+v, saw %+v", sent, got)
	}
}

func TestAnIgnoredDefectFailsNothing(t *testing.T) {
	url, _ := serve(t, mock.Config{Frames: 5})
	client := newClient(t, true)
	client.IgnoredDefects = []string{"id_changed"}
	for fault, want := range map[string]string{"id_changed": "", "empty_answer": causeDefect} {
		if got := client.Do(t.Context(), ask(t, url, "chat", true).With("x-mock-fault", fault), "id"); got.Cause != want {
			t.Errorf("%s: %+v", fault, got)
		}
	}
}

func TestEachAPIWithToolsGetsACall(t *testing.T) {
	url, _ := serve(t, mock.Config{Frames: 5})
	conversation := []Message{{System, "Be brief."}, {User, "Hi"}, {Assistant, "Hello"}, {User, "Weather?"}}
	for _, api := range []string{"chat", "responses", "messages", "gemini"} {
		request, err := Ask{API: api, Model: "m", Messages: conversation, Stream: true, Tool: true}.To(url)
		if err != nil {
			t.Fatal(err)
		}
		response, err := newClient(t, false).send(t.Context(), request, "id")
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if !strings.Contains(string(answer), toolName) {
			t.Errorf("%s answered %s", api, answer)
		}
		for _, message := range conversation {
			if strings.Count(string(request.Body), message.Text) != 1 {
				t.Errorf("%s asked %s", api, request.Body)
			}
		}
	}
}
