package label

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	got, err := Parse([]string{"team=request:X-Team", "host=request::authority", "replica=attribute:upstream.address"})
	want := []Label{{"team", Request, "x-team"}, {"host", Request, ":authority"}, {"replica", Attribute, "upstream.address"}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v", got, err)
	}
	for specs, problem := range map[string]string{
		"team":                             "write NAME=",
		"team=cookie:x":                    "write NAME=",
		"my-team=request:x":                "a name has",
		"__name__=request:x":               "a name has",
		"model=request:x":                  "reserved",
		"le=request:x":                     "reserved",
		"a=request:x a=response:y":         "twice",
		"a=request:Authorization":          "credential",
		"a=request:x-user-openai-key":      "credential",
		"a=response:x-vsr-internal-auth":   "credential",
		strings.Repeat("a=request:x ", 17): "more than the 16",
	} {
		if _, err := Parse(strings.Fields(specs)); err == nil || !strings.Contains(err.Error(), problem) {
			t.Errorf("%s: %v", specs, err)
		}
	}
}
