package stack

import (
	"bytes"
	"encoding/json"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// maxRecordBytes bounds one line of the tap's output.
const maxRecordBytes = 1 << 20

// TapRecord is the part of ssetap's record that the rig uses, read as any user's program would read it.
type TapRecord struct {
	refclient.Account        // For a skipped request, the reason is in Outcome.
	RequestID         string `json:"request_id"`
	Skipped           string `json:"skipped,omitempty"`

	FirstFrame         *float64 `json:"first_frame_s,omitempty"`
	FirstOutput        *float64 `json:"first_output_s,omitempty"`
	Duration           *float64 `json:"duration_s,omitempty"`
	InterFrameMean     *float64 `json:"inter_frame_mean_s,omitempty"`
	InterFrameMax      *float64 `json:"inter_frame_max_s,omitempty"`
	InterOutputMean    *float64 `json:"inter_output_mean_s,omitempty"`
	TimePerOutputToken *float64 `json:"time_per_output_token_s,omitempty"`
	FirstAudio         *float64 `json:"first_audio_s,omitempty"`
	AudioDuration      *float64 `json:"audio_duration_s,omitempty"`
	AudioRTF           *float64 `json:"audio_rtf,omitempty"`
	AudioUnderrun      *float64 `json:"audio_underrun_s,omitempty"`
	TapPause           *float64 `json:"tap_pause_s,omitempty"`
}

// recordLines takes the tap's standard output. A line that is no record is dropped, and so shows as a missing one.
type recordLines struct {
	deliver func(TapRecord)
	partial []byte
}

func (r *recordLines) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if len(r.partial) < maxRecordBytes {
			r.partial = append(r.partial, line...)
		}
		if !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		var record TapRecord
		if json.Unmarshal(r.partial, &record) == nil {
			if record.Outcome == "" {
				record.Outcome = record.Skipped
			}
			r.deliver(record)
		}
		r.partial = r.partial[:0]
	}
	return len(p), nil
}
