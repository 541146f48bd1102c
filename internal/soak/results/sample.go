package results

import "time"

// Sample is one line of timeseries.json: one scrape of the tap. A failed scrape leaves no line.
type Sample struct {
	Time       time.Time `json:"ts"`
	Phase      string    `json:"phase"`
	Round      int       `json:"round"`
	RSS        float64   `json:"rss_bytes"`
	Goroutines float64   `json:"goroutines"`
	Sys        float64   `json:"sys_bytes"`
	Released   float64   `json:"released_bytes"`
	HeapAlloc  float64   `json:"heap_alloc_bytes"`
	HeapInuse  float64   `json:"heap_inuse_bytes"`

	CPU       float64 `json:"cpu_seconds"` // Since the tap started.
	Waiting   float64 `json:"requests_waiting"`
	Active    float64 `json:"streams_active"`
	Stalled   float64 `json:"streams_stalled"`
	Restarted bool    `json:"tap_restarted,omitempty"`

	// Over what the tap measured since the previous line, if anything.
	FirstFrameP50 *float64 `json:"first_frame_p50_s,omitempty"`
	FirstFrameP99 *float64 `json:"first_frame_p99_s,omitempty"`
	InterFrameP50 *float64 `json:"inter_frame_p50_s,omitempty"`
	InterFrameP99 *float64 `json:"inter_frame_p99_s,omitempty"`
}
