package metrics

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

func BenchmarkFrame(b *testing.B) {
	w := newSink(b, Config{}).reporter.Begin(telemetry.Request{})
	w.Respond(telemetry.Request{})
	w.Identify("m", "openai_chat")
	b.ReportAllocs()
	for gap := time.Duration(0); b.Loop(); gap = (gap + 1009*time.Microsecond) % (50 * time.Millisecond) {
		w.Frame(observe.Frame{Gap: gap, OutputGap: gap})
	}
}

// BenchmarkFullTables reports the memory of a tap whose request and stream metrics are at the default limit. Each set
// has had 100 traced streams, with every figure but those of audio, and times that spread from 1 ms to a minute.
func BenchmarkFullTables(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	seconds := func() float64 { return 0.001 * math.Pow(60000, random.Float64()) }
	before := liveBytes()
	s := newSink(b, Config{Labels: []string{"team", "upstream"}})
	for i := range 100 * DefaultMaxLabelSets {
		set := i % DefaultMaxLabelSets
		request := telemetry.Request{
			Route: "llm", LabelValues: []string{fmt.Sprint("team-", set%50), fmt.Sprint("10.0.0.", set/50, ":8000")},
			RequestID: fmt.Sprintf("%036d", i), Traceparent: fmt.Sprintf("00-%032d-%016d-01", i+1, 1),
		}
		w := s.reporter.Begin(request)
		w.Respond(request)
		w.Headers(time.Duration(seconds() * 1e9))
		w.Identify("model", "openai_chat")
		w.Frame(observe.Frame{Gap: time.Duration(seconds() * 1e9), OutputGap: time.Duration(seconds() * 1e9)})
		r := record.Record{Route: "llm", RequestID: request.RequestID, Outcome: record.Complete, InputTokens: new(random.Int64N(40000))}
		for _, f := range figure.All {
			if f.Heading == "audio" {
				continue
			}
			*f.Field(&r) = new(seconds())
			if f.Live {
				w.Figure(f, seconds())
			}
		}
		w.End(ended(r, request.LabelValues...))
	}
	b.ReportMetric((liveBytes()-before)/(1<<20), "MiB")
	b.ReportMetric(0, "ns/op")
	runtime.KeepAlive(s)
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapInuse)
}
