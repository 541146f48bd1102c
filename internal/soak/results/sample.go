package results

import "time"

// Sample is one line of timeseries.json: one scrape of a process. A failed scrape leaves no line.
// A run without ssetap has lines too, with only the client's part.
type Sample struct {
	Time  time.Time `json:"ts"`
	Phase string    `json:"phase"`
	Round int       `json:"round"`
	*Memory
	*OpenRequests
	Recent                  // By ssetap.
	Restarted bool          `json:"tap_restarted,omitempty"` // Of the process that the file is about.
	Client    *ClientSample `json:"client,omitempty"`
}

// Memory is what a Go process says of itself.
type Memory struct {
	RSS          float64 `json:"rss_bytes"`
	Goroutines   float64 `json:"goroutines"`
	Sys          float64 `json:"sys_bytes"`
	Released     float64 `json:"released_bytes"`
	HeapAlloc    float64 `json:"heap_alloc_bytes"`
	HeapInuse    float64 `json:"heap_inuse_bytes"`
	GoTotal      float64 `json:"go_total_bytes"`      // Sys less Released.
	NativeApprox float64 `json:"native_approx_bytes"` // RSS less GoTotal, such as what C code holds.
	CPU          float64 `json:"cpu_seconds"`         // Since the process started.
}

// OpenRequests counts the model requests that ssetap has open.
type OpenRequests struct {
	Waiting float64 `json:"requests_waiting"`
	Active  float64 `json:"streams_active"`
	Stalled float64 `json:"streams_stalled"`
}

// Recent is the latency since the previous line. What had no sample in that time is nil.
type Recent struct {
	FirstFrameP50 *float64 `json:"first_frame_p50_s,omitempty"`
	FirstFrameP99 *float64 `json:"first_frame_p99_s,omitempty"`
	InterFrameP50 *float64 `json:"inter_frame_p50_s,omitempty"`
	InterFrameP99 *float64 `json:"inter_frame_p99_s,omitempty"`
	InterFrameMax *float64 `json:"inter_frame_max_s,omitempty"`
}

// ClientSample is what the run's own client saw.
type ClientSample struct {
	Open float64 `json:"requests_open"`
	Recent
}
