package load

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/refclient"
)

var socketAPIs = []string{"realtime", "responses-socket"}

func converse(t *testing.T, request Request) (turns []Result) {
	newClient(t, true).Converse(t.Context(), request, "call", func(turn Result) { turns = append(turns, turn) })
	return turns
}

func TestEachTurnIsOneResult(t *testing.T) {
	for _, c := range []struct {
		fault mock.Fault
		only  string // The one API that has it.
		want  string // The second turn's outcome, cause and close code, and how many turns there are.
	}{
		{"none", "", "complete  0 3"},
		{mock.Stall, "", "complete  0 3"},
		{mock.InBandError, "", "error stream_error 0 3"},
		{mock.EmptyAnswer, "", "complete defect 0 3"},
		{mock.Close, "", "error stream_error 1011 2"},
		{mock.Truncate, "", "truncated truncated 1000 2"},
		{mock.Reset, "", "aborted aborted 0 2"},
		{mock.BargeIn, "realtime", "complete  0 3"},
		{mock.HTTPError, "responses-socket", "http_error http_503 0 3"},
		{mock.ToolArguments, "responses-socket", "complete defect 0 3"},
	} {
		for _, api := range socketAPIs {
			for _, compress := range []bool{false, true} {
				if c.only != "" && c.only != api {
					continue
				}
				t.Run(fmt.Sprint(api, " ", c.fault, " ", compress), func(t *testing.T) {
					t.Parallel()
					url, records := serve(t, mock.Config{Frames: 9, Stall: time.Millisecond})
					request := ask(t, url, api, true).With("x-mock-fault", string(c.fault)).With("x-mock-fault-turn", "2")
					request.Turns, request.Compress = 3, compress
					turns := converse(t, request)
					for i, got := range turns {
						sent := <-records
						struck := i == 1 && c.fault != "none"
						if got.Turn != i+1 || sent.Turn != i+1 || sent.RequestID != "call" || (sent.Fault != "") != struck ||
							!reflect.DeepEqual(got.Account, sent.Account) || !struck && got.OutputTimes.Count != 9 {
							t.Errorf("turn %d: sent %+v, saw %+v", i+1, sent, got)
						}
					}
					second := turns[1]
					if got := fmt.Sprint(second.Outcome, " ", second.Cause, " ", second.CloseCode, " ", len(turns)); got != c.want {
						t.Errorf("got %q, want %q", got, c.want)
					}
				})
			}
		}
	}
}

func TestAClientLeavesATurn(t *testing.T) {
	url, records := serve(t, mock.Config{Frames: 1000, Interval: 10 * time.Millisecond})
	for _, api := range socketAPIs {
		waiting := ask(t, url, api, true).With("x-mock-fault", string(mock.NeverBegins))
		waiting.LeaveAfter = 500 * time.Millisecond
		midway := ask(t, url, api, true)
		midway.HangUpAfter = 2
		for outputs, request := range map[int]Request{0: waiting, 2: midway} {
			request.Turns = 2
			turns, sent := converse(t, request), <-records
			got := turns[0]
			if len(turns) != 1 || got.Turn != 1 || got.Cause != HungUp || got.OutputFrames != outputs ||
				got.Outcome != refclient.Aborted || sent.Outcome != refclient.Aborted {
				t.Errorf("%s: sent %+v, saw %+v", api, sent, turns)
			}
		}
	}
}

func TestATurnIsTimedFromTheEndOfSpeech(t *testing.T) {
	url, _ := serve(t, mock.Config{Frames: mock.TranscriptEvery})
	request, _ := Ask{API: "realtime", Speech: 500 * time.Millisecond}.To(url)
	began := time.Now()
	got := newClient(t, true).Do(t.Context(), request, "id")
	if spoken := time.Since(began).Seconds() - got.Latency; spoken < 0.5 || got.AudioTimes.Count != 7 || got.Cause != "" {
		t.Errorf("after %v s of speech: %+v", spoken, got)
	}
}

func TestCompressionIsAgreedOnlyWhenOffered(t *testing.T) {
	backend, _ := mock.New(mock.Config{Frames: 1})
	agreed := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		backend.ServeHTTP(w, r)
		agreed <- w.Header().Get("Sec-WebSocket-Extensions")
	}))
	defer server.Close()
	for _, compress := range []bool{false, true} {
		request := ask(t, server.URL, "realtime", true)
		request.Compress = compress
		converse(t, request)
		if got := <-agreed; strings.Contains(got, "permessage-deflate") != compress {
			t.Errorf("compress %v: the extensions are %q", compress, got)
		}
	}
}
