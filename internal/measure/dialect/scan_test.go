package dialect

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ssetap/ssetap/internal/testkit"
)

// walk reads a value through fields and items, as the dialects do, and returns its keys.
func walk(d *decoder) (keys []string) {
	if d.is(jsonArray) {
		for range d.items {
			keys = append(keys, walk(d)...)
		}
		return keys
	}
	for key := range d.fields {
		keys = append(append(keys, string(key)), walk(d)...)
	}
	return keys
}

func agreesWithEncodingJSON(t interface{ Fatalf(string, ...any) }, data []byte) {
	var d decoder
	want := json.Valid(data)
	if d.valid(data) != want {
		t.Fatalf("skipping %q: valid is %v", data, !want)
	}
	d.reset(data)
	if walk(&d); d.atEnd() != want {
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
	var d decoder
	d.reset([]byte(`{"\u006dodel":{"a\/b":1}}`))
	if keys := strings.Join(walk(&d), " "); keys != "model a/b" {
		t.Error(keys)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte(`{"a":[1,-0.5e+10,true,null,{}],"bcdefghijk":"x\"\u00e9"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		shallow, _ := withinDepth(data)
		agreesWithEncodingJSON(t, shallow)
	})
}
