package demo

import (
	"time"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/soak/mock"
)

const (
	requestsPerScene = 5
	stallAfter       = 2 * time.Second
	ms               = time.Millisecond
)

// pacing is how the mock answers unless a scene says otherwise.
var pacing = mock.Config{
	FirstFrame: 300 * ms, Interval: 40 * ms, Frames: 32, Stall: 3 * time.Second, AudioChunk: 500 * ms, Seed: 1,
}

// scene is one kind of traffic. Its name is also the model that it asks for, which keeps its series apart.
type scene struct {
	name       string
	api        string
	headers    map[string]string // The names leave out the prefix x-mock-.
	leaveAfter time.Duration     // If set, the client hangs up then.
	rows       []row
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

func scenes() []scene {
	fault := func(kind mock.Fault) map[string]string { return map[string]string{"fault": string(kind)} }
	slow := map[string]string{"first-frame": "1200ms", "interval": "100ms"}
	endless := map[string]string{"frames": "1000"}
	const framesBesideContent = 4 // Role, finish, usage and [DONE].
	audioFrames := pacing.Frames / mock.AudioEvery
	return []scene{
		{name: "healthy", api: "chat", rows: []row{
			mean("first frame", pacing.FirstFrame, "first_frame_seconds"),
			mean("inter-frame gap (output)", pacing.Interval, "inter_output_seconds"),
			count("frames", pacing.Frames+framesBesideContent, "frames_total"),
			count("output tokens", pacing.Frames, "tokens_total", "type", "output"),
			count("malformed frames", 0, "malformed_frames_total"),
			ending("complete"),
		}},
		{name: "slow", api: "messages", headers: slow, rows: []row{
			mean("first frame", 1200*ms, "first_frame_seconds"),
			mean("inter-frame gap (output)", 100*ms, "inter_output_seconds"),
		}},
		{name: "split", api: "chat", headers: fault(mock.SplitPrefix), rows: []row{
			count("malformed frames", 0, "malformed_frames_total"),
		}},
		{name: "malformed", api: "chat", headers: fault(mock.InvalidJSON), rows: []row{
			count("malformed frames", 1, "malformed_frames_total", "reason", "invalid_json"),
		}},
		{name: "bad-tool-call", api: "chat", headers: fault(mock.ToolArguments), rows: []row{
			count("malformed frames", 0, "malformed_frames_total"),
			count("defects (tool arguments)", 1, "defects_total", "kind", "tool_arguments"),
		}},
		{name: "truncated", api: "responses", headers: fault(mock.Truncate), rows: []row{ending("truncated")}},
		{name: "in-band-error", api: "chat", headers: fault(mock.InBandError), rows: []row{ending("error")}},
		{name: "upstream-reset", api: "gemini", headers: fault(mock.Reset), rows: []row{ending("aborted")}},
		{name: "client-left", api: "chat", headers: endless, leaveAfter: 2 * time.Second, rows: []row{
			ending("aborted"),
		}},
		{name: "stalled", api: "chat", headers: fault(mock.Stall), rows: []row{
			count("stalls", 1, "stalls_total").forRoute(),
			mean("longest gap", pacing.Stall+pacing.Interval, "inter_frame_max_seconds"),
		}},
		{name: "http-error", api: "chat", headers: fault(mock.HTTPError), rows: []row{
			count("refused requests", 1, "skipped_total", "reason", "http_error").forRoute(),
		}},
		{name: "audio", api: "audio", rows: []row{
			mean("first audio", pacing.FirstFrame+(mock.AudioEvery-1)*pacing.Interval, "first_audio_seconds"),
			mean("audio duration", time.Duration(audioFrames)*pacing.AudioChunk, "audio_duration_seconds"),
		}},
	}
}
