package exchange

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/internal/measure/observe"
	"github.com/ssetap/ssetap/internal/measure/websocket"
	"github.com/ssetap/ssetap/internal/measure/websocket/wsframe"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/testkit/wsrecording"
	"github.com/ssetap/ssetap/sse/record"
)

const realtimePath = "/v1/realtime?model=asked&key=" + canary

// sound is base64 of this many bytes, of which 48,000 last a second.
func sound(size int) string { return base64.StdEncoding.EncodeToString(make([]byte, size)) }

// Scripts of the Realtime API.
var (
	session = `0 < {"type":"session.created","session":{"model":"m","tools":[{"authorization":"` + canary + `"}]}}
		0 > {"type":"input_audio_buffer.append","audio":"` + sound(4800) + `"}
		`
	asked = session + `1 > {"type":"response.create"}
		`
	speaking = asked + `1.25 < {"type":"response.created","response":{"id":"a"}}
		1.5 < {"type":"response.output_audio.delta","response_id":"a","delta":"` + sound(48000) + `"}
		1.5 < {"type":"response.output_audio_transcript.delta","response_id":"a","delta":"` + canary + `"}
		`
	answered = speaking + `2 < {"type":"response.done","response":{"id":"a","status":"completed"}}
		`
)

const firstTurnIsOK = `{"turn":1,"state":"ok","outcome":"complete","close_code":null}`

func TestHowASocketEnds(t *testing.T) {
	cut := func(cause record.Cause) End { return End{Cut: true, Cause: cause} }
	for name, c := range map[string]struct {
		script string
		end    End
		want   []string
	}{
		"in a turn, the server fails": {speaking + "3 < close 1011\n3 > close 1011", End{},
			[]string{`{"turn":1,"state":"failed","outcome":"error","close_code":1011,"request_model":"asked"}`}},
		"in a turn, the server refuses a message": {speaking + "3 < close 1008", End{},
			[]string{`{"turn":1,"state":"rejected","outcome":"error","close_code":1008}`}},
		"in a turn, the server goes away": {speaking + "3 < close 1001", End{},
			[]string{`{"state":"failed","outcome":"truncated","close_code":null,"final_silence_s":1.5}`}},
		"in a turn, the upstream is lost": {speaking, cut(record.UpstreamReset),
			[]string{`{"turn":1,"state":"failed","outcome":"aborted","abort_cause":"upstream_reset"}`}},
		"in a turn, the client hangs up": {speaking + "3 > close 4000\n3 < close 4000", cut(record.UpstreamReset),
			[]string{`{"state":"left","outcome":"aborted","abort_cause":"client_left","close_code":null}`}},
		"in a turn, the client gives up": {speaking + "30 > close 1000", End{}, []string{`{"state":"gave_up","stalls":1}`}},
		"in a turn, the tap stops": {speaking, End{Lost: record.Shutdown},
			[]string{`{"turn":1,"state":"unknown","skipped":"shutdown"}`}},

		"never begins, and the client gives up": {asked + "21 > close 1000", End{},
			[]string{`{"turn":1,"state":"gave_up","outcome":"aborted","wait_s":20,"frames":0,"stalls":null}`}},
		"never begins, and the server fails": {asked + "2 < close 1011", End{},
			[]string{`{"turn":1,"state":"failed","outcome":"error","close_code":1011,"dialect":"openai_realtime"}`}},
		"never begins, and the tap stops": {asked, End{Lost: record.Shutdown}, []string{`{"turn":1,"skipped":"shutdown"}`}},

		"between turns, the client hangs up":  {answered + "600 > close 1011", End{}, []string{firstTurnIsOK}},
		"between turns, the client is lost":   {answered, cut(record.ClientLeft), []string{firstTurnIsOK}},
		"between turns, the server goes away": {answered + "600 < close 1001", End{}, []string{firstTurnIsOK}},
		"between turns, it is idle":           {answered, cut(record.IdleTimeout), []string{firstTurnIsOK}},
		"between turns, the tap stops":        {answered, End{Lost: record.Shutdown}, []string{firstTurnIsOK}},
		"between turns, the server fails": {answered + "9 < close 1011", End{}, []string{firstTurnIsOK,
			`{"turn":null,"transport":"websocket","state":"failed","outcome":"error","close_code":1011,"request_model":"asked"}`}},
		"between turns, the call drops": {answered, cut(record.UpstreamReset), []string{firstTurnIsOK,
			`{"turn":null,"state":"failed","outcome":"aborted","abort_cause":"upstream_reset"}`}},
		"between turns, nothing says why": {answered, cut(""), []string{firstTurnIsOK, `{"turn":null,"state":"unknown"}`}},
		"before any message, the server refuses": {"0 < close 1007", End{},
			[]string{`{"turn":null,"state":"rejected","close_code":1007,"not_model":null}`}},

		"the client's half is not passed on": {`1 < {"type":"response.created","response":{"id":"a"}}` + "\n2 < close 1000", End{},
			[]string{`{"turn":1,"state":"unknown","outcome":"aborted"}`}},
	} {
		t.Run(name, func(t *testing.T) {
			r := dial(t, realtimePath)
			r.play(c.script)
			expect(t, r.end(c.end), c.want...)
		})
	}
}

func TestATurnIsTimedFromItsOwnStartAndRecordedAtItsEnd(t *testing.T) {
	r := dial(t, realtimePath)
	r.place.EntryDelay, r.place.TapPause = new(0.5), new(0.5)
	r.play(speaking + `3 < {"type":"response.output_audio.delta","delta":"` + sound(48000) + `","response_id":"a"}
		3 < {"type":"response.output_audio_transcript.delta","response_id":"a","delta":"more"}
		3.5 < {"type":"response.done","response":{"id":"a","status":"completed","usage":{"input_tokens":7,"output_tokens":9,"output_token_details":{"audio_tokens":6}}}}`)
	expect(t, r.records, `{"transport":"websocket","turn":1,"request_id":"r1","route":"voice","status":101,
		"started_at":"2026-01-02T03:04:06Z","dialect":"openai_realtime","request_model":"asked","model":"m","finish":"stop",
		"frames":6,"output_frames":4,"first_frame_s":0.25,"first_output_s":0.5,"first_audio_s":0.5,"duration_s":2.5,
		"inter_output_max_s":1.5,"audio_duration_s":2,"audio_rtf":1,"audio_underrun_s":0.5,
		"input_tokens":7,"output_tokens":9,"output_audio_tokens":6,
		"headers_s":null,"time_per_output_token_s":null,"entry_delay_s":null,"tap_pause_s":null}`)
}

func TestAPauseAtATurnsStartMakesOnlyItsOwnFiguresUncertain(t *testing.T) {
	r := dial(t, realtimePath)
	r.play(session)
	create := r.client.Message(wsframe.Text, []byte(`{"type":"response.create"}`))
	r.RequestBody(Moment{At: time.Second, Blur: time.Second}, create)
	r.play(strings.TrimPrefix(answered, asked))
	if turn := r.records[0]; !turn.IsUncertain("first_output_s") || turn.IsUncertain("headers_s") {
		t.Errorf("uncertain are %v", turn.Uncertain)
	}
}

func TestOnlySilenceInATurnIsAStall(t *testing.T) {
	for script, want := range map[string]int{session: 0, asked: 0, speaking: 1, answered: 0} {
		r := dial(t, realtimePath)
		r.play(script)
		r.Tick(Moment{At: time.Minute})
		if r.stalled != want {
			t.Errorf("%d turns are stalled, want %d, after %.300s", r.stalled, want, script)
		}
		r.end(End{})
	}
}

func TestOpenTurnsAreShown(t *testing.T) {
	r := dial(t, realtimePath)
	r.play(speaking + `2 > {"type":"response.create","response":{"conversation":"none"}}`)
	var got []string
	for _, open := range r.AppendOpen(nil, Moment{At: 5 * time.Second}) {
		got = append(got, fmt.Sprint(open.Record.Turn, open.Age, open.Waiting, open.Frames, open.Record.RequestModel))
	}
	if want := []string{"1 4s false 3asked", "0 3s true 0asked"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAHandshakeThatFailsIsAModelsRequest(t *testing.T) {
	r := newRig(t, handshake(), realtimePath)
	r.Respond(Moment{}, Response{Status: 503})
	expect(t, r.end(End{}), `{"state":"failed","skipped":"http_error","request_model":"asked","not_model":null}`)

	r = newRig(t, handshake(), geminiPath)
	expect(t, r.end(End{At: Moment{At: time.Minute}, Cut: true, Cause: record.ClientLeft}),
		`{"state":"gave_up","skipped":"no_response","not_model":null}`)
}

func TestASocketThatIsNoModelsIsLetGoAtItsFirstMessage(t *testing.T) {
	for _, first := range []string{`0 > {"type":"hello"}`, "0 < 40", "0 < bytes 100000", "0 < close 1011"} {
		r := dial(t, "/chat/socket")
		if skip := r.play(first); skip != record.NotStream {
			t.Errorf("after %s: %q", first, skip)
		}
		expect(t, r.end(End{}))
	}
}

func TestAModelsSocketIsKnownAtAnyPath(t *testing.T) {
	r := dial(t, "/call")
	r.play(answered)
	expect(t, r.end(End{}), firstTurnIsOK)
}

func TestInlineASocketPassesUnread(t *testing.T) {
	request := handshake()
	request.SeesBothWays = false
	r := newRig(t, request, realtimePath)
	if skip := r.Respond(Moment{}, Response{Status: 101}); skip != record.NotStream || r.IsSocket() {
		t.Errorf("got %q", skip)
	}
	expect(t, r.end(End{}))
}

func TestPastALimitTheSocketIsLetGo(t *testing.T) {
	long := "3 < {" + strings.Repeat(" ", websocket.MaxMessageBytes) + "}"
	for name, c := range map[string]struct {
		script     string
		compressed bool
		budget     int
		limit      telemetry.Limit
		records    int
	}{
		"a message":     {speaking + long, false, 0, observe.LimitFrameBytes, 1},
		"decompression": {speaking + long, true, 0, telemetry.LimitDecompression, 1},
		"open turns":    {strings.Repeat(asked, maxOpenTurns+9), false, 0, telemetry.LimitOpenTurns, maxOpenTurns + 1},
		"the budget":    {session, false, 10, "", 1},
	} {
		r := dial(t, realtimePath)
		r.server.Compressed, r.budget = c.compressed, c.budget
		skip := r.play(c.script)
		records := r.end(End{Lost: skip})
		if skip != record.Capacity || r.Limit() != c.limit || len(records) != c.records {
			t.Errorf("%s: %q at %q, with %d records", name, skip, r.Limit(), len(records))
		}
		expect(t, records[:1], `{"state":"unknown","skipped":"capacity","transport":"websocket"}`)
	}
}

func TestBytesThatAreNoFramesAreNoVerdict(t *testing.T) {
	r := dial(t, realtimePath)
	r.play(speaking)
	r.ResponseBody(Moment{}, []byte("HTTP/1.1"))
	expect(t, r.end(End{}), `{"turn":1,"state":"unknown","skipped":"unsupported_encoding"}`)
}

func TestAfterAPanicOpenTurnsStillEnd(t *testing.T) {
	r := dial(t, realtimePath)
	r.play(speaking)
	r.Tick(Moment{At: time.Minute})
	r.Abandon()
	expect(t, r.end(End{Lost: record.Internal}), `{"turn":1,"state":"unknown","skipped":"internal"}`)
}

func TestSoundIsNotCharged(t *testing.T) {
	r := dial(t, realtimePath)
	r.play(speaking)
	before := r.spent
	r.play(`2 > {"type":"input_audio_buffer.append","audio":"` + sound(48000) + `"}
		2 > {"audio":"` + sound(48000) + `","type":"input_audio_buffer.append"}
		2 < {"type":"response.output_audio.delta","response_id":"a","delta":"` + sound(48000) + `"}`)
	if spent := r.spent - before; spent > 300 || r.Held() > 2048 {
		t.Errorf("%d bytes were spent, and %d are held", spent, r.Held())
	}
}

func TestMemoryDoesNotGrowWithASession(t *testing.T) {
	r := dial(t, realtimePath)
	r.client.Compressed = true
	heapAfter := func(turns int) int64 {
		for range turns {
			r.play(answered)
			r.records = nil
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // The second one empties the pools.
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heapAfter(10)
	if growth := heapAfter(1000) - before; growth > 16<<10 {
		t.Errorf("1,000 turns took %d bytes", growth)
	}
	r.end(End{})
}

func TestMadeUpRecordings(t *testing.T) { testRecordings(t, wsrecording.MadeUp(t)) }

func TestSharedRecordings(t *testing.T) { testRecordings(t, wsrecording.Shared(t)) }

// testRecordings also checks that the records do not depend on how the messages travelled.
func testRecordings(t *testing.T, recordings []wsrecording.Recording) {
	for _, recording := range recordings {
		var plain []record.Record
		for i, way := range []struct {
			compressed              bool
			fragmentBytes, cutBytes int
		}{{false, 0, 1 << 20}, {false, 0, 1}, {false, 100, 37}, {true, 0, 1 << 20}, {true, 50, 7}} {
			r := dial(t, recording.Path)
			r.client = wsframe.Sender{Masked: true, Compressed: way.compressed, FragmentBytes: way.fragmentBytes}
			r.server = wsframe.Sender{Compressed: way.compressed, FragmentBytes: way.fragmentBytes}
			r.cut = func(wire []byte) [][]byte { return slices.Collect(slices.Chunk(wire, way.cutBytes)) }
			for _, m := range recording.Messages {
				r.send(m)
			}
			records := r.end(End{})
			for j := range records {
				records[j].Bytes, records[j].SplitFrames = 0, 0
			}
			if i == 0 {
				plain = records
				recording.Check(t, records)
			} else if !reflect.DeepEqual(records, plain) {
				t.Errorf("%s with %+v:\n got %+v\nwant %+v", recording.Name, way, records, plain)
			}
		}
	}
}

// BenchmarkVoice reads 100 ms of sound in each direction.
func BenchmarkVoice(b *testing.B) {
	samples := make([]byte, 4800)
	_, _ = rand.NewChaCha8([32]byte{}).Read(samples)
	noise := base64.StdEncoding.EncodeToString(samples)
	for _, compressed := range []bool{false, true} {
		b.Run(fmt.Sprint("compressed=", compressed), func(b *testing.B) {
			r := dial(b, realtimePath)
			r.play(speaking)
			r.client.Compressed, r.server.Compressed = compressed, compressed
			up := r.client.Message(wsframe.Text, []byte(`{"type":"input_audio_buffer.append","audio":"`+noise+`"}`))
			down := r.server.Message(wsframe.Text, []byte(`{"type":"response.output_audio.delta","event_id":"event_0123456789",`+
				`"response_id":"a","item_id":"item_0123456789","output_index":0,"content_index":0,"delta":"`+noise+`"}`))
			b.SetBytes(2 * int64(len(noise)))
			b.ReportAllocs()
			for b.Loop() {
				r.RequestBody(Moment{}, up)
				if skip := r.ResponseBody(Moment{}, down); skip != "" {
					b.Fatal(skip)
				}
			}
		})
	}
}
