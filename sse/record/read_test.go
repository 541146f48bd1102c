package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// The file has every field that version 1 was released with, although no real record does. It must never change.
func TestVersionOneKeepsEveryField(t *testing.T) {
	stored, err := os.ReadFile("testdata/record-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var got, want map[string]any
	for r, err := range Read(bytes.NewReader(bytes.ReplaceAll(stored, []byte("\n"), nil))) {
		again, _ := json.Marshal(r)
		if err := errors.Join(err, json.Unmarshal(again, &got), json.Unmarshal(stored, &want)); err != nil {
			t.Fatal(err)
		}
	}
	if len(want) == 0 {
		t.Fatal("nothing was read")
	}
	for field, value := range want {
		if !reflect.DeepEqual(got[field], value) {
			t.Errorf("%s was stored as %v and is read as %v", field, value, got[field])
		}
	}
}

func TestReadGoesOnPastLinesThatAreNoRecords(t *testing.T) {
	line := func(id string) string {
		return `{"version":1,"outcome":"complete","later":1,"request_id":"` + id + `"}`
	}
	input := strings.Join([]string{
		"\ufeff" + line("a") + "\r", "", line("torn")[:20], "level=INFO msg=listening", `{"msg":"hi"}`,
		strings.Repeat("x", 3*maxLineBytes), `{"version":2,"outcome":"complete"}`, line("b"),
	}, "\n")
	var got []string
	for r, err := range Read(strings.NewReader(input)) {
		if bad, ok := errors.AsType[*LineError](err); ok {
			r.RequestID = fmt.Sprint(bad.Line)
		}
		got = append(got, r.RequestID)
	}
	if want := []string{"a", "3", "4", "5", "6", "7", "b"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestReadEndsWithTheInputsError(t *testing.T) {
	var got []error
	for _, err := range Read(iotest.ErrReader(io.ErrClosedPipe)) {
		got = append(got, err)
	}
	if len(got) != 1 || !errors.Is(got[0], io.ErrClosedPipe) {
		t.Error(got)
	}
}

func TestReadFindsARecordBehindOtherText(t *testing.T) {
	const line = `{"version":1,"outcome":"complete","labels":{"version":"1"},"request_id":"a"}`
	for input, want := range map[string]string{
		"2026-01-02T03:04:05.678Z stdout F " + line: "a",
		"[pod/ssetap-0/ssetap] " + line:             "a",
		"\x00\x00" + line:                           "a",
		line + "\r" + line + ",":                    "a a",
		line[:30] + line:                            "error a",
		"stdout P " + line[:30]:                     "error",
	} {
		var got []string
		for r, err := range Read(strings.NewReader(input)) {
			if err != nil {
				r.RequestID = "error"
			}
			got = append(got, r.RequestID)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %v, want %s", input, got, want)
		}
	}
}

func TestOnlyReadEveryKindYieldsACauseLine(t *testing.T) {
	const line = `{"version":1,"kind":"cause","log_key":"1","abort_cause":"client_left"}`
	for r, err := range Read(strings.NewReader(line)) {
		t.Errorf("Read yields %+v and %v", r, err)
	}
	var causes []Cause
	for r := range ReadEveryKind(strings.NewReader(line)) {
		causes = append(causes, r.AbortCause)
	}
	if !slices.Equal(causes, []Cause{ClientLeft}) {
		t.Errorf("got %v", causes)
	}
}

func TestReadTakesRecordsThatJQHasReformatted(t *testing.T) {
	const line = `{"version":1,"outcome":"complete","labels":{"a":"b"}}`
	many := "[" + strings.Repeat(line+",", maxLineBytes/len(line)) + line + "]\n"
	var indented, indentedArray bytes.Buffer
	if err := errors.Join(json.Indent(&indented, []byte(line), "", "  "), json.Indent(&indentedArray, []byte("["+line+","+line+"]"), "", "  ")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		input           string
		records, errors int
	}{
		{"[" + line + "," + line + "]\n", 2, 0},
		{"\ufeff[" + line + "]\r\n[]\r\n[" + line + "]", 2, 0},
		{many, maxLineBytes/len(line) + 1, 0},
		{indented.String() + "\n" + indented.String(), 2, 0},
		{indentedArray.String(), 2, 0},
		{"[" + line + `,{"other":1},` + line + "]", 2, 1},
		{"[" + line + "," + line[:20], 1, 1},
	} {
		records, failures := 0, 0
		for _, err := range Read(strings.NewReader(c.input)) {
			if err != nil {
				failures++
			} else {
				records++
			}
		}
		if records != c.records || failures != c.errors {
			t.Errorf("%.200q gives %d records and %d errors", c.input, records, failures)
		}
	}
}
