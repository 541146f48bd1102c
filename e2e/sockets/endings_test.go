package sockets

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/measure/websocket/wsframe"
	"github.com/ssetap/ssetap/internal/testkit/wsrecording"
)

const realtime = "/v1/realtime?model=voice"

func client(text string) wsrecording.Message { return wsrecording.Message{From: "client", Text: text} }

func server(text string) wsrecording.Message { return wsrecording.Message{From: "server", Text: text} }

func closeBy(from string, code int) wsrecording.Message {
	return wsrecording.Message{From: from, Close: code}
}

// sound is 100 ms long.
var sound = base64.StdEncoding.EncodeToString([]byte(strings.Repeat(canary, 4800/len(canary))))

// The parts of a spoken turn.
var (
	heard  = client(`{"type":"input_audio_buffer.append","audio":"` + sound + `"}`)
	spoken = server(`{"type":"response.output_audio.delta","response_id":"a","delta":"` + sound + `"}`)

	asking   = []wsrecording.Message{heard, client(`{"type":"response.create","response":{"instructions":"` + canary + `"}}`)}
	speaking = slices.Concat(asking, []wsrecording.Message{
		server(`{"type":"response.created","response":{"id":"a"}}`), spoken,
		server(`{"type":"response.output_audio_transcript.delta","response_id":"a","delta":"` + canary + `"}`),
	})
	done      = server(`{"type":"response.done","response":{"id":"a","status":"completed"}}`)
	wholeTurn = append(slices.Clone(speaking), done)
)

// Envoy logs a clean close as it does a lost upstream, so these must be told apart by their close frames.
func TestEndings(t *testing.T) {
	r := startRig(t, harness.Observing)
	closes := func(from, to string, code int) func(*call) {
		return func(c *call) {
			c.send(closeBy(from, code), closeBy(to, code))
			c.server.Close()
		}
	}
	clientDrops, serverDrops := func(c *call) { c.client.Close() }, func(c *call) { c.server.Close() }
	cases := []struct {
		id       string
		messages []wsrecording.Message
		end      func(*call)
		want     []string
	}{
		{"hang-up", wholeTurn, closes("client", "server", 1000), []string{"1 ok complete  0"}},
		{"goodbye", wholeTurn, closes("server", "client", 1001), []string{"1 ok complete  0"}},
		{"client-lost", wholeTurn, clientDrops, []string{"1 ok complete  0"}},
		{"call-dropped", wholeTurn, serverDrops, []string{"1 ok complete  0", "0 failed aborted upstream_reset 0"}},
		{"quota", wholeTurn, closes("server", "client", 1011), []string{"1 ok complete  0", "0 failed error  1011"}},
		{"hang-up-in-turn", speaking, closes("client", "server", 1000), []string{"1 left aborted client_left 0"}},
		{"client-lost-in-turn", speaking, clientDrops, []string{"1 left aborted client_left 0"}},
		{"goodbye-in-turn", speaking, closes("server", "client", 1000), []string{"1 failed truncated  0"}},
		{"never-begins", asking, serverDrops, []string{"1 failed aborted upstream_reset 0"}},
		{"dropped-in-turn", speaking, serverDrops, []string{"1 failed aborted upstream_reset 0"}},
	}
	total := 0
	for _, c := range cases {
		socket := r.dial(t, c.id, realtime, wsframe.Sender{})
		socket.send(c.messages...)
		c.end(socket)
		total += len(c.want)
	}
	r.tap.Records(total)
	r.tap.Stop() // Whatever else it had to say is then written.
	for _, c := range cases {
		var got []string
		for _, found := range r.records(t, c.id, 0) {
			got = append(got, fmt.Sprintf("%d %s %s%s %s %d",
				found.Turn, found.State, found.Outcome, found.Skipped, found.AbortCause, found.CloseCode))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.id, got, c.want)
		}
	}
}

func TestTurnsAreCountedUnderTheirModelAndKeepNoSecret(t *testing.T) {
	r := startRig(t, harness.Observing, "--debug-listen", "127.0.0.1:0")
	const sockets = 10
	for i := range sockets {
		c := r.dial(t, fmt.Sprint("failing-", i), realtime, wsframe.Sender{})
		c.send(speaking...)
		c.send(server(`{"type":"response.text.delta","response_id":"a","delta":"`+canary), closeBy("server", 1011))
	}
	open := r.dial(t, "open", realtime, wsframe.Sender{})
	open.send(wholeTurn...)
	open.send(speaking...)

	r.tap.Await(sockets, "ssetap_requests_ended_total", "state", "failed", "request_model", "voice", "traffic", "model")
	r.tap.Await(1, "ssetap_requests_ended_total", "state", "ok") // Its socket is still open.
	r.tap.Await(sockets+2, "ssetap_requests_total")

	records, _ := json.Marshal(r.tap.Records(sockets + 1))
	for name, shown := range map[string]struct{ text, proof string }{
		"records":   {string(records), "invalid_json"},
		"metrics":   {fetch(t, r.tap.MetricsURL), "openai_realtime"},
		"live page": {fetch(t, r.tap.DebugURL+"/live.json"), "failing-9"},
		"log":       {r.tap.Output(), "listening"},
	} {
		if !strings.Contains(shown.text, shown.proof) {
			t.Errorf("the %s should have %q", name, shown.proof)
		}
		if strings.Contains(shown.text, canary) || strings.Contains(shown.text, sound[:16]) {
			t.Errorf("a canary is in the %s", name)
		}
	}
}

func fetch(t *testing.T, url string) string {
	response, err := http.Get(url)
	harness.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	return string(body)
}
