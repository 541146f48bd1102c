package jsonscan

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssetap/ssetap/internal/testkit"
)

// walk reads a value through fields and items, as the dialects do, and returns its keys.
func walk(d *Decoder) (keys []string) {
	if d.Is(Array) {
		for range d.Items {
			keys = append(keys, walk(d)...)
		}
		return keys
	}
	for key := range d.Fields {
		keys = append(append(keys, string(key)), walk(d)...)
	}
	return keys
}

func agreesWithEncodingJSON(t interface{ Fatalf(string, ...any) }, data []byte) {
	var d Decoder
	want := json.Valid(data)
	if d.Valid(data) != want {
		t.Fatalf("skipping %q: valid is %v", data, !want)
	}
	d.Reset(data)
	if walk(&d); d.AtEnd() != want {
		t.Fatalf("walking %q: valid is %v", data, !want)
	}
}

func TestScannerAgreesWithEncodingJSON(t *testing.T) {
	const document = ` {"a":[1,-0.5e+10,0,true,false,null,[],{}], "long enough for a word":"x\"\\\/\b\u00e9\uD83D é","":{"b":[{"c":1E2}]}} `
	for i := range len(document) {
		agreesWithEncodingJSON(t, []byte(document[:i]))
		agreesWithEncodingJSON(t, []byte(document[:i]+document[i+1:]))
		for c := range 256 {
			agreesWithEncodingJSON(t, []byte(document[:i]+string([]byte{byte(c)})+document[i:]))
			agreesWithEncodingJSON(t, []byte(document[:i]+string([]byte{byte(c)})+document[i+1:]))
		}
	}
	tokens := strings.Fields(`{ } [ ] , : " "a" "a": \ u 0 1 - . e null NaN`)
	testkit.Property(t, func(t *rapid.T) {
		agreesWithEncodingJSON(t, []byte(strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 0, 8).Draw(t, "tokens"), "")))
	})
}

func TestKeysAreUnescaped(t *testing.T) {
	var d Decoder
	d.Reset([]byte(`{"\u006dodel":{"a\/b":1}}`))
	if keys := strings.Join(walk(&d), " "); keys != "model a/b" {
		t.Error(keys)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte(`{"a":[1,-0.5e+10,true,null,{}],"bcdefghijk":"x\"\u00e9"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		shallow, _ := WithinDepth(data)
		agreesWithEncodingJSON(t, shallow)
	})
}

func TestCount(t *testing.T) {
	const none = -1
	for text, want := range map[string]int64{
		"0": 0, "17": 17, "7.0": 7, "1e3": 1000, "1099511627776": 1 << 40,
		"1099511627777": none, "99999999999999999999999": none, "1.5": none, "-1": none, `"7"`: none, "null": none, "1e99": none,
	} {
		var d Decoder
		d.Reset([]byte(text))
		if n, ok := d.Count(); ok != (want != none) || ok && n != want || !d.AtEnd() {
			t.Errorf("%s is %d and %v", text, n, ok)
		}
	}
	for _, text := range []string{"01", "1.", "1e", ""} {
		var d Decoder
		d.Reset([]byte(text))
		if d.Count(); d.AtEnd() {
			t.Errorf("%q is valid", text)
		}
	}
}
