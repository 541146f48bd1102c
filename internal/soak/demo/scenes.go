package demo

import (
	"net/http"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	requestsPerScene = 5
	stallAfter       = 2 * time.Second
	ms               = time.Millisecond
)

// pacing is how the mock answers unless a scene says otherwise.
var pacing = mock.Config{
	FirstFrame: 300 * ms, Interval: 40 * ms, Frames: 32, Stall: 3 * time.Second, AudioChunk: 500 * ms, Seed: 1,
	ModelFaults: mock.ModelFaults{"model-down": mock.HTTPError, "model-hangs": mock.Hang},
}

// scene is one kind of traffic. Its name is also the model that it asks for, which keeps its series apart.
type scene struct {
	name       string
	api        string
	state      record.State      // That in which each of its requests must end.
	headers    map[string]string // The names leave out the prefix x-mock-.
	whole      bool              // It asks for no stream.
	retried    bool              // Envoy tries a dead replica first.
	turns      int               // If set, each request is a voice call of this many turns.
	leaveAfter time.Duration     // If set, the client hangs up then.
	rows       []row
}

// requests returns how many the tap must count for the scene, in which each turn of a call is one.
func (s scene) requests() int { return requestsPerScene * max(1, s.turns) }

func (s scene) request(gatewayURL string) (load.Request, error) {
	ask := load.Ask{
		API: s.api, Model: s.name, Prompt: "Hello", Speech: 500 * ms, MaxTokens: pacing.Frames, Stream: !s.whole,
		Header: http.Header{},
	}
	for name, value := range s.headers {
		ask.Header.Set("x-mock-"+name, value)
	}
	if s.retried {
		ask.Header.Set(gateway.DeadReplicaHeader, "true")
	}
	request, err := ask.To(gatewayURL)
	request.Turns, request.LeaveAfter = s.turns, s.leaveAfter
	return request, err
}

// row sets one thing that the traffic was configured to do beside the tap's metric for it.
type row struct {
	what       string
	configured float64
	metric     string // The name leaves out the prefix ssetap_.
	labels     []string
	timed      bool // The value is a histogram's mean, in seconds; otherwise a count.
	byRoute    bool // The metric has no model label.
}

func mean(what string, configured time.Duration, metric string) row {
	return row{what: what, configured: configured.Seconds(), metric: metric, timed: true}
}

func count(what string, perRequest int, metric string, labels ...string) row {
	return row{what: what, configured: float64(perRequest * requestsPerScene), metric: metric, labels: labels}
}

func ending(outcome string) row {
	return count(outcome+" streams", 1, "streams_total", "outcome", outcome)
}

func (r row) forRoute() row {
	r.byRoute = true
	return r
}

func (r row) measure(metrics gateway.Metrics, model string) (float64, bool) {
	labels := r.labels
	if !r.byRoute {
		labels = append([]string{"model", model}, labels...)
	}
	if r.timed {
		return metrics.Mean("ssetap_"+r.metric, labels...)
	}
	return metrics.Sum("ssetap_"+r.metric, labels...), true
}

func fault(kind mock.Fault) map[string]string { return map[string]string{"fault": string(kind)} }

func scenes() []scene { return slices.Concat(soundScenes(), troubledScenes()) }

// soundScenes are those in which no user suffers, though some look as if one did.
func soundScenes() []scene {
	const framesBesideContent = 4 // Role, finish, usage and [DONE].
	audioFrames := pacing.Frames / mock.AudioEvery
	thinks := map[string]string{"first-frame": "3s", "keep-alive": "500ms"}
	endless := map[string]string{"frames": "1000"}
	interrupted := map[string]string{"fault": string(mock.BargeIn), "fault-turn": "2"}
	return []scene{
		{name: "healthy", api: "chat", state: record.OK, rows: []row{
			mean("first frame", pacing.FirstFrame, "first_frame_seconds"),
			mean("inter-frame gap (output)", pacing.Interval, "inter_output_seconds"),
			count("frames", pacing.Frames+framesBesideContent, "frames_total"),
			count("output tokens", pacing.Frames, "tokens_total", "type", "output"),
			count("malformed frames", 0, "malformed_frames_total"),
			ending("complete"),
		}},
		{name: "split", api: "chat", state: record.OK, headers: fault(mock.SplitPrefix), rows: []row{
			count("malformed frames", 0, "malformed_frames_total"),
		}},
		{name: "thinking", api: "chat", state: record.OK, headers: thinks, rows: []row{
			mean("first output", 3*time.Second, "first_output_seconds"),
		}},
		{name: "retried", api: "chat", state: record.OK, retried: true, rows: []row{
			count("attempts at a dead replica", 1, "failed_attempts_total").forRoute(),
		}},
		{name: "audio", api: "audio", state: record.OK, rows: []row{
			mean("first audio", pacing.FirstFrame+(mock.AudioEvery-1)*pacing.Interval, "first_audio_seconds"),
			mean("audio duration", time.Duration(audioFrames)*pacing.AudioChunk, "audio_duration_seconds"),
		}},
		{name: "voice-call", api: "realtime", state: record.OK, turns: 2, headers: interrupted, rows: []row{
			mean("first audio of a turn", pacing.FirstFrame, "first_audio_seconds"),
			count("turns, half of them interrupted", 2, "streams_total", "outcome", "complete"),
		}},
		{name: "client-left", api: "chat", state: record.Left, headers: endless, leaveAfter: 2 * time.Second,
			rows: []row{ending("aborted")}},
	}
}

func troubledScenes() []scene {
	slow := map[string]string{"first-frame": "1200ms", "interval": "100ms"}
	return []scene{
		{name: "slow", api: "messages", state: record.Slow, headers: slow, rows: []row{
			mean("first frame", 1200*ms, "first_frame_seconds"),
			mean("inter-frame gap (output)", 100*ms, "inter_output_seconds"),
		}},
		{name: "stalled", api: "chat", state: record.Slow, headers: fault(mock.Stall), rows: []row{
			count("stalls", 1, "stalls_total").forRoute(),
			mean("longest gap", pacing.Stall+pacing.Interval, "inter_frame_max_seconds"),
		}},
		{name: "malformed", api: "chat", state: record.Damaged, headers: fault(mock.InvalidJSON), rows: []row{
			count("malformed frames", 1, "malformed_frames_total", "reason", "invalid_json"),
		}},
		{name: "bad-tool-call", api: "chat", state: record.Damaged, headers: fault(mock.ToolArguments), rows: []row{
			count("malformed frames", 0, "malformed_frames_total"),
			count("defects (tool arguments)", 1, "defects_total", "kind", "tool_arguments"),
		}},
		{name: "truncated", api: "responses", state: record.Failed, headers: fault(mock.Truncate),
			rows: []row{ending("truncated")}},
		{name: "in-band-error", api: "chat", state: record.Failed, headers: fault(mock.InBandError),
			rows: []row{ending("error")}},
		{name: "upstream-reset", api: "gemini", state: record.Failed, headers: fault(mock.Reset),
			rows: []row{ending("aborted")}},
		{name: "cut-answer", api: "chat", state: record.Failed, headers: fault(mock.Truncate), whole: true},
		{name: "dropped-call", api: "realtime", state: record.Failed, headers: fault(mock.Close), turns: 1},
		{name: "model-down", api: "chat", state: record.Failed},
		{name: "model-hangs", api: "chat", state: record.GaveUp, leaveAfter: 1500 * ms},
	}
}
