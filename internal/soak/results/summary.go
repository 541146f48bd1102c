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
	Notes            []string        `json:"notes"`
	Gates            []Verdict       `json:"gates"`
	Growth           *Growth         `json:"growth,omitempty"`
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
	Resources
	Measures
}

// Resources is what the tap's process used under a round's load.
type Resources struct {
	PeakRSS          float64 `json:"peak_rss_bytes"`
	SteadyRSS        float64 `json:"steady_rss_bytes"`
	GCLive           float64 `json:"gc_live_bytes"`
	GoroutinesSteady float64 `json:"goroutines_steady"`
	GoroutinesIdle   float64 `json:"goroutines_idle,omitempty"` // At the end of the quiet gap.
	Samples          int     `json:"samples"`
}

// Measures describes some traffic. Success is the client's judgement, or under watch the tap's.
type Measures struct {
	TotalRequests int            `json:"total_requests"`
	Successful    int            `json:"successful"`
	Failed        int            `json:"failed"`
	SuccessRate   *float64       `json:"success_rate,omitempty"`
	Failures      map[string]int `json:"failures"`
	Throughput    float64        `json:"throughput_qps"`
	P99Latency    float64        `json:"p99_latency_ms"`
	ScrapeErrors  int            `json:"scrape_errors"`
	Stalls        int            `json:"stalls"`
	TapPauses     int            `json:"tap_pauses"`
	View                         // The tap's.
	Client        *View          `json:"client,omitempty"`
}

// View is how one party saw the traffic.
type View struct {
	Counts
	Figures map[string]Figure `json:"figures"`
}

// Counts are one party's totals.
type Counts struct {
	Outcomes     map[string]int `json:"outcomes"` // Skip reasons too.
	Malformed    map[string]int `json:"malformed"`
	Frames       int            `json:"frames"`
	OutputTokens int            `json:"output_tokens"`
}

// Growth is the last round less the first.
type Growth struct {
	RSS            float64 `json:"rss_bytes"`
	RSSShare       float64 `json:"rss_share"`
	Goroutines     float64 `json:"goroutines"`
	GoroutineShare float64 `json:"goroutine_share"`
}

// Verdict is what came of one gate.
type Verdict struct {
	Gate     string   `json:"gate"` // Such as "first_frame_p99 <= 800ms".
	Value    *float64 `json:"value,omitempty"`
	Measured string   `json:"measured"`
	Passed   bool     `json:"passed"`
}

// Reconciliation holds the parties' stories against each other, over the measured rounds.
type Reconciliation struct {
	Binding     bool              `json:"binding"` // False for someone else's gateway, where only totals are compared.
	Exact       bool              `json:"exact"`
	Requests    int               `json:"requests"`
	Mismatched  int               `json:"mismatched"`
	TimedOut    int               `json:"timed_out,omitempty"` // Of these, only that the tap has a record is checked.
	Injected    map[string]int    `json:"injected,omitempty"`
	Totals      []Total           `json:"totals"`
	Differences []Difference      `json:"differences,omitempty"` // The first few.
	TapError    map[string]Figure `json:"tap_error,omitempty"`   // Unsigned, against the client, one sample a request.
}

// Total is one count as each party has it.
type Total struct {
	Name    string `json:"name"`
	Mock    *int   `json:"mock,omitempty"`
	Client  int    `json:"client"`
	Records *int   `json:"tap_records,omitempty"`
	Metrics int    `json:"tap_metrics"`
	Differs bool   `json:"differs"`
}

// Difference is one request on which the parties disagree.
type Difference struct {
	RequestID string `json:"request_id"`
	Fault     string `json:"fault,omitempty"`
	What      string `json:"what"`
}

// Sum adds up a table of counts.
func Sum(counts map[string]int) (sum int) {
	for _, n := range counts {
		sum += n
	}
	return sum
}
