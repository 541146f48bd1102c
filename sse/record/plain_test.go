package record

import (
	"encoding/json"
	"reflect"
	"testing"
)

const typicalLine = `{"version":1,"request_id":"a","started_at":"2026-01-02T03:04:05.678Z","labels":{"team":"é"},` +
	`"status":200,"outcome":"complete","frames":13,"malformed":{"invalid_json":1},"irregular":{},"output_tokens":9,` +
	`"first_output_s":0.004347,"duration_s":2,"burst":true}`

func TestATypicalLineTakesTheFastPath(t *testing.T) {
	if !decodePlain([]byte(typicalLine), new(Record)) {
		t.Error("it was declined")
	}
}

func FuzzPlainAgreesWithEncodingJSON(f *testing.F) {
	for _, line := range []string{
		typicalLine, `{}`, `{"frames":01}`, `{"frames":1.0}`, `{"frames":1e3}`, `{"frames":99999999999999999999}`,
		`{"wait_s":1.}`, `{"wait_s":.5}`, `{"wait_s":null}`, `{"burst":false}`, `{"burst":truer}`, `{"model":"\u0041"}`,
		"{\"model\":\"\xff\"}", "{\"model\":\"\t\"}", `{"labels":{"a":"1"},"labels":{"b":"2"}}`, `{"frames":1,}`,
		`{"frames":1}}`, `{"started_at":"2026-01-02T3:04:05Z"}`, `{"started_at":"2026-01-02T03:04:05,1+24:00"}`,
		`{"evidence":"x"}`, `{"uncertain":["a"]}`, `{"Model":"m"}`,
	} {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var got, want Record
		if !decodePlain(line, &got) {
			return
		}
		if err := json.Unmarshal(line, &want); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v (%v)", got, want, err)
		}
	})
}

// The plain reader is kept only while it is at least twice as fast, since reading is most of `ssetap report`'s time.
func BenchmarkPlainAgainstEncodingJSON(b *testing.B) {
	line := []byte(typicalLine)
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			decodePlain(line, new(Record))
		}
	})
	b.Run("encoding/json", func(b *testing.B) {
		for b.Loop() {
			_ = json.Unmarshal(line, new(Record))
		}
	})
}
