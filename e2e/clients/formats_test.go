package clients

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// post sends one request, has read take the response, and returns the mock's record and the tap's.
func (r *rig) post(t *testing.T, path, body, settings string, read func(*http.Response)) (mock.Record, harness.Record) {
	return r.exchange(settings, func(client *http.Client) {
		response, err := client.Post(r.url+path, "application/json", strings.NewReader(body))
		harness.Must(t, err)
		defer response.Body.Close()
		read(response)
	})
}

// judge returns the mock's account of one stream, the reference client's and the tap's.
func (r *rig) judge(t *testing.T, path, body, settings string) (sent mock.Record, got refclient.Account, record harness.Record) {
	sent, record = r.post(t, path, body, settings, func(response *http.Response) {
		var tally refclient.Tally
		reader := refclient.ReaderFor(response.Header.Get("Content-Type"), response.Body)
		e, err := reader.Next()
		for ; err == nil; e, err = reader.Next() {
			tally.Read(e)
		}
		got = tally.End(errors.Is(err, io.EOF))
	})
	return sent, got, record
}

// as reads a record into a type that has some of its fields.
func as[T any](t *testing.T, record harness.Record) (value T) {
	data, err := json.Marshal(record)
	harness.Must(t, err)
	harness.Must(t, json.Unmarshal(data, &value))
	return value
}

func accountIn(t *testing.T, record harness.Record) refclient.Account {
	account := as[refclient.Account](t, record)
	if len(account.Malformed) == 0 {
		account.Malformed = nil
	}
	if len(account.Defects) == 0 {
		account.Defects = nil
	}
	return account
}

const streamed = `{"model":"m","stream":true,"stream_format":"sse","stream_options":{"include_usage":true}}`

func TestTheMockTheReferenceClientAndTheTapAgreeInEveryAPI(t *testing.T) {
	faults := append(mock.Defects.Members(), "none", mock.FailedFinish,
		mock.Split, mock.InvalidUTF8, mock.InvalidJSON, mock.BadChecksum, mock.Unterminated, mock.Truncate, mock.InBandError)
	rig := startRig(t, harness.Observing)
	for path, dialect := range map[string]string{
		"/v1/chat/completions": "openai_chat",
		"/v1/completions":      "openai_chat",
		"/v1/responses":        "openai_responses",
		"/v1/audio/speech":     "openai_media",
		"/v1/messages":         "anthropic",
		"/v1beta/models/m:streamGenerateContent?alt=sse": "gemini",
		"/api/chat":                "ollama",
		"/api/generate":            "ollama",
		"/model/m/converse-stream": "bedrock",
		"/model/anthropic.m/invoke-with-response-stream": "anthropic",
		"/model/amazon.m/invoke-with-response-stream":    "bedrock",
	} {
		t.Run(path, func(t *testing.T) {
			for _, answer := range []string{"frames=6", "frames=9 reasoning-frames=2 tool-calls=2"} {
				for _, fault := range faults {
					settings := answer + " fault-at=4 fault=" + string(fault)
					sent, got, record := rig.judge(t, path, streamed, settings)
					if !reflect.DeepEqual(got, sent.Account) || !reflect.DeepEqual(got, accountIn(t, record)) {
						t.Errorf("%s:\nmock   %+v\nclient %+v\nssetap %+v", settings, sent.Account, got, accountIn(t, record))
					}
					record.Expect(t, harness.Record{"dialect": dialect})
				}
			}
		})
	}
}

func TestRawSpeech(t *testing.T) {
	const (
		path, body     = "/v1/audio/speech", `{"stream_format":"audio"}`
		bytesPerSecond = 48000
	)
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		rig := startRig(t, form)
		for _, settings := range []string{"frames=20", "frames=20 fault=split", "frames=20 fault=coalesce"} {
			_, got, record := rig.judge(t, path, body, settings)
			if got.Outcome != refclient.Complete || got.AudioBytes != 2*bytesPerSecond {
				t.Errorf("%s: the client saw %+v", settings, got)
			}
			record.Expect(t, harness.Record{"dialect": "raw_audio", "outcome": "complete", "audio_duration_s": 2})
			if record["first_audio_s"] == nil || record["audio_rtf"] == nil {
				t.Errorf("%s: times are missing from %v", settings, record)
			}
		}

		sent, _, record := rig.judge(t, path, `{}`, "frames=20") // This asks for the sound in one piece.
		record.Expect(t, harness.Record{"outcome": sent.Outcome, "audio_duration_s": sent.AudioBytes / bytesPerSecond})

		// A player has 200 ms of sound when the server stops for two seconds. A busy machine can move either end.
		_, _, record = rig.judge(t, path, body, "fault=stall fault-at=2 stall=2s")
		if underrun, _ := record["audio_underrun_s"].(float64); underrun <= 0 {
			t.Errorf("no underrun in %v", record)
		}

		_, got, record := rig.judge(t, path, body, "fault=reset fault-at=5")
		if got.Outcome != refclient.Aborted {
			t.Errorf("the client saw %+v", got)
		}
		record.Expect(t, harness.Record{"outcome": "aborted"})
	})
}
