// Package results is the folder that a soak leaves: its shapes, how it is written, and how it is read back.
//
// The field names that semantic-router's harness writes are kept, with ours beside them.
package results

import "time"

// Version is the format of summary.json. Fields may be added without changing it.
const Version = 1

// The response modes.
const (
	Streaming = "streaming"
	Buffered  = "buffered"
)

// Summary is summary.json.
type Summary struct {
	Version          int             `json:"version"`
	Command          string          `json:"command"` // run or watch
	ResponseMode     string          `json:"response_mode"`
	StartedAt        time.Time       `json:"started_at"`
	FinishedAt       time.Time       `json:"finished_at"`
	Interrupted      bool            `json:"interrupted"`
	Passed           bool            `json:"passed"`
	Plan             Plan            `json:"plan"`
	MeasuredRequests Requests        `json:"measured_requests"`
	ScrapeErrors     int             `json:"scrape_errors"`
	TapRestarts      int             `json:"tap_restarts"`
	GatewayRestarts  int             `json:"gateway_restarts,omitempty"`
	Notes            []string        `json:"notes"`
	Gates            []Verdict       `json:"gates"`
	Growth           *Growth         `json:"growth,omitempty"`
	GatewayGrowth    *Growth         `json:"gateway_growth,omitempty"`
	Ramp             *Ramp           `json:"ramp,omitempty"`
	Replay           *Replay         `json:"replay,omitempty"`
	Reconciliation   *Reconciliation `json:"reconciliation,omitempty"`
	Overall          Measures        `json:"overall"` // The rounds pooled, without the warm-up.
	Warmup           *Round          `json:"warmup"`
	Rounds           []Round         `json:"rounds"`
}

// Plan is what was asked for.
type Plan struct {
	GatewayURL     string        `json:"gateway_url"`
	MetricsURL     string        `json:"metrics_url"`
	PprofURL       string        `json:"pprof_url"`
	OutDir         string        `json:"out_dir"`
	Model          string        `json:"model"`
	API            string        `json:"api,omitempty"`
	Quick          bool          `json:"quick"`
	Streaming      bool          `json:"streaming"`
	Concurrency    int           `json:"concurrency"`
	Rate           float64       `json:"rate,omitempty"`
	Requests       int           `json:"requests,omitempty"`
	Reuse          bool          `json:"reuse_connections"`
	Rounds         int           `json:"rounds"`
	RoundDuration  time.Duration `json:"round_duration"`
	QuietGap       time.Duration `json:"quiet_gap"`
	SampleInterval time.Duration `json:"sample_interval"`
	WarmupDuration time.Duration `json:"warmup_duration"`

	GatewayMetricsURL string   `json:"gateway_metrics_url,omitempty"` // Of the process whose memory is followed.
	GatewayPprofURL   string   `json:"gateway_pprof_url,omitempty"`
	Poisson           bool     `json:"poisson,omitempty"`
	Ramp              Steps    `json:"ramp,omitzero"`
	Workload          Workload `json:"workload,omitzero"`
	SLO               []string `json:"slo,omitempty"`
	Baseline          string   `json:"baseline,omitempty"`
	Replay            []string `json:"replay,omitempty"` // The names of the files of records.
	Speed             float64  `json:"speed,omitempty"`
}

// Workload describes the requests, without their text.
type Workload struct {
	Prompts      string  `json:"prompts,omitempty"` // The file's name.
	InputTokens  string  `json:"input_tokens,omitempty"`
	OutputTokens string  `json:"output_tokens,omitempty"` // A range, or the limit that all requests share.
	IgnoreEOS    bool    `json:"ignore_eos,omitempty"`
	ToolCalls    float64 `json:"tool_calls,omitempty"`
	HangUps      float64 `json:"hang_ups,omitempty"`
	Turns        int     `json:"turns,omitempty"` // In each socket.
	Compress     bool    `json:"compress,omitempty"`
}

// Requests counts the requests of every round.
type Requests struct {
	Successful  int     `json:"successful"`
	Total       int     `json:"total"`
	SuccessRate float64 `json:"success_rate"` // 0 if there were none.
}

// Round is one period of load, with the quiet gap after it.
type Round struct {
	Name        string    `json:"name"`
	Phase       string    `json:"phase"`
	Concurrency int       `json:"concurrency"`
	StartedAt   time.Time `json:"started_at"`
	FinishedAt  time.Time `json:"finished_at"` // When the load ended.
	Resources             // ssetap's.
	Measures
	Gateway Resources `json:"gateway,omitzero"`
	Step    *Step     `json:"step,omitempty"` // Only in a ramp.
}

// Resources is what a process used under a round's load.
type Resources struct {
	PeakRSS          float64 `json:"peak_rss_bytes"`
	SteadyRSS        float64 `json:"steady_rss_bytes"`
	GCLive           float64 `json:"gc_live_bytes"`
	GoroutinesSteady float64 `json:"goroutines_steady"`
	GoroutinesIdle   float64 `json:"goroutines_idle,omitempty"` // At the end of the quiet gap.
	Samples          int     `json:"samples"`
}

// Growth is the last round less the first.
type Growth struct {
	RSS            float64 `json:"rss_bytes"`
	RSSShare       float64 `json:"rss_share"`
	Goroutines     float64 `json:"goroutines"`
	GoroutineShare float64 `json:"goroutine_share"`
	Heap           float64 `json:"heap_bytes"` // Of the lowest heap in each round.
	HeapShare      float64 `json:"heap_share"`
}

// Verdict is what came of one gate.
type Verdict struct {
	Gate     string   `json:"gate"` // Such as "first_frame_p99 <= 800ms".
	Value    *float64 `json:"value,omitempty"`
	Measured string   `json:"measured"`
	Passed   bool     `json:"passed"`
	Remark   string   `json:"remark,omitempty"` // Why a value cannot be trusted, or what is behind it.
}

// Sum adds up a table of counts.
func Sum(counts map[string]int) (sum int) {
	for _, n := range counts {
		sum += n
	}
	return sum
}
