package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/sse/record"
)

// The made-up day begins at dawn, and at noon a deploy makes one replica slow and unreliable.
var (
	dawn = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	noon = dawn.Add(12 * time.Hour)
)

const badReplica = "10.0.0.7:8000"

// writeDay stores n records with the fields that a tap writes, each after any changes. It returns their file and each
// replica's times to first output.
func writeDay(t testing.TB, n int, changes ...func(*record.Record)) (path string, firstOutputs map[string][]float64) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "records.jsonl")
	file, err := os.Create(path)
	harness.Must(t, err)
	defer file.Close()
	out := bufio.NewWriter(file)
	random := rand.New(rand.NewPCG(1, 2))
	firstOutputs = map[string][]float64{}
	for i := range n {
		r := madeUp(random, dawn.Add(24*time.Hour/time.Duration(n)*time.Duration(i)))
		for _, change := range changes {
			change(&r)
		}
		r.State, _ = record.Judge(&r, nil)
		if r.FirstOutput != nil {
			firstOutputs[r.Upstream] = append(firstOutputs[r.Upstream], *r.FirstOutput)
		}
		harness.Must(t, json.NewEncoder(out).Encode(r))
	}
	harness.Must(t, out.Flush())
	return path, firstOutputs
}

func madeUp(random *rand.Rand, at time.Time) record.Record {
	around := func(median float64) *float64 {
		return new(math.Round(1e6*median*math.Exp(0.5*random.NormFloat64())) / 1e6)
	}
	r := record.Record{
		Version: record.Version, StartedAt: at, Route: "llm", Cluster: "backend", Status: 200,
		RequestID: fmt.Sprintf("%016x-%016x", random.Uint64(), random.Uint64()),
		Upstream:  fmt.Sprintf("10.0.0.%d:8000", 1+random.IntN(12)),
		Labels:    map[string]string{"team": fmt.Sprint("team-", random.IntN(5))},
		Fields:    map[string]string{"tenant": fmt.Sprint("tenant-", random.IntN(2000))},
	}
	r.RequestModel, r.StreamRequested = fmt.Sprint("model-", random.IntN(4)), new(true)
	r.EntryDelay = around(0.0005)
	fate, wait := random.Float64(), 0.3
	if r.Upstream == badReplica && at.After(noon) {
		fate, wait = fate/10, 1.5
	}
	if fate < 0.005 {
		r.Skipped, r.Status, r.Wait = record.HTTPError, 503, around(0.01)
		return r
	}
	r.Dialect, r.Model = "openai_chat", r.RequestModel
	r.Outcome, r.FinishReason, r.Finish = record.Complete, "stop", record.FinishStop
	r.OutputFrames = 20 + random.Int64N(500)
	r.Frames, r.Chunks, r.Bytes = r.OutputFrames+4, r.OutputFrames+3, 190*r.OutputFrames
	r.Malformed, r.Irregular = map[record.Reason]int64{}, map[record.Irregularity]int64{}
	r.InputTokens, r.OutputTokens = new(random.Int64N(4000)), &r.OutputFrames
	r.Headers, r.FirstOutput, r.InterOutputMean, r.InterOutputMax = around(0.02), around(wait), around(0.03), around(0.1)
	r.FirstFrame, r.InterFrameMean, r.InterFrameMax = r.FirstOutput, r.InterOutputMean, r.InterOutputMax
	r.TimePerOutputToken = r.InterOutputMean
	r.Duration = new(math.Round(1e6*(*r.FirstOutput+*r.InterOutputMean*float64(r.OutputFrames-1))) / 1e6)
	r.LastOutput = r.Duration
	switch {
	case fate < 0.01:
		r.Malformed[record.DoublePrefix] = 1
		r.Evidence = []record.Evidence{{
			Reason: "double_prefix", Frame: 2, Offset: 70, Bytes: 37, ChunkBoundaries: []int64{6}, Shape: `data: xxxx: {"xxxx":"xxxxxx x 00"}`,
		}}
	case fate < 0.02:
		r.Outcome, r.AbortCause, r.FinalSilence = record.Aborted, record.UpstreamReset, around(0.05)
	case fate > 0.97:
		r.Outcome, r.AbortCause, r.FinalSilence = record.Aborted, record.ClientLeft, around(0.01)
	}
	return r
}
