package sockets

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	sdkrealtime "github.com/openai/openai-go/v3/realtime"
	"github.com/openai/openai-go/v3/responses"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/sse/record"
)

const sdkTurns = 2

func TestOpenAIsSDKAgreesWithTheRecords(t *testing.T) {
	server, err := mock.New(mock.Config{Frames: 10})
	harness.Must(t, err)
	backend, stop, err := server.Listen("127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(stop)
	r := &rig{}
	r.envoy, r.tap = harness.Start(t, harness.Observing, backend)
	sdk := openai.NewClient(option.WithBaseURL(r.envoy.URL+"/v1/"), option.WithAPIKey(canary))

	t.Run("Responses", func(t *testing.T) {
		conn, err := sdk.Responses.Connect(t.Context(), responses.ResponseConnectionOptions{},
			option.WithHeader("x-request-id", "responses"))
		harness.Must(t, err)
		defer conn.Close()
		for turn := 1; turn <= sdkTurns; turn++ {
			harness.Must(t, conn.Create(t.Context(), responses.ResponsesClientEventResponseCreateParam{Model: "asked"}))
			final, err := conn.FinalResponse(t.Context())
			harness.Must(t, err)
			expectTurn(t, r.records(t, "responses", turn)[turn-1], turn, final.Usage.OutputTokens)
		}
	})

	t.Run("Realtime", func(t *testing.T) {
		conn, err := sdk.Realtime.Connect(t.Context(), sdkrealtime.RealtimeConnectionOptions{},
			option.WithQuery("model", "asked"), option.WithHeader("x-request-id", "realtime"))
		harness.Must(t, err)
		defer conn.Close()
		for turn := 1; turn <= sdkTurns; turn++ {
			harness.Must(t, conn.SendRaw(t.Context(), json.RawMessage(heard.Text)))
			harness.Must(t, conn.SendResponseCreate(t.Context(), sdkrealtime.ResponseCreateEventParam{}, nil))
			seconds, tokens := listen(t, conn)
			got := r.records(t, "realtime", turn)[turn-1]
			expectTurn(t, got, turn, tokens)
			if got.AudioDuration == nil || math.Abs(*got.AudioDuration-seconds) > 1e-4 || seconds == 0 {
				t.Errorf("the SDK had %v s of sound, and the record is %+v", seconds, got)
			}
		}
	})
}

// listen returns the length and the tokens of the next spoken answer.
func listen(t *testing.T, conn *sdkrealtime.RealtimeConnection) (seconds float64, tokens int64) {
	const bytesPerSecond = 48000
	for {
		event, err := conn.Recv(t.Context())
		harness.Must(t, err)
		switch event.Type {
		case "response.output_audio.delta":
			samples, err := base64.StdEncoding.DecodeString(event.AsResponseAudioDeltaEvent().Delta)
			harness.Must(t, err)
			seconds += float64(len(samples)) / bytesPerSecond
		case "response.done":
			return seconds, event.AsResponseDoneEvent().Response.Usage.OutputTokens
		}
	}
}

func expectTurn(t *testing.T, got record.Record, turn int, tokens int64) {
	t.Helper()
	isWhole := got.Healthy() && got.FirstOutput != nil && got.OutputTokens != nil
	if !isWhole || got.Turn != turn || got.RequestModel != "asked" || *got.OutputTokens != tokens {
		t.Errorf("the SDK had %d tokens in turn %d, and the record is %+v", tokens, turn, got)
	}
}
