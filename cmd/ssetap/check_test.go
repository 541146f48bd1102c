package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/envoy"
)

var cutsStreams = strings.Replace(envoy.Observing, ", timeout: 0s}", ", timeout: 9s}", 1)

func TestCheckFlagsDecideTheStatus(t *testing.T) {
	path := file(t, cutsStreams)
	for flags, want := range map[string]int{
		"":                                   1,
		"--json":                             1,
		"--ignore route-timeout=llm":         0,
		"--ignore slow-reader,route-timeout": 0,
		"--ignore nonsense":                  2,
		"--streaming-route llm":              1,
		"--streaming-route nonsense":         2,
		"--fix":                              0,
		"--fix --json":                       2,
		"--fix " + path:                      2,
	} {
		if status, out, log := ssetap(t.Context(), nil, strings.Fields("check "+flags+" "+path)...); status != want {
			t.Errorf("%q: status %d, want %d:\n%s%s", flags, status, want, out, log)
		}
	}
}

func TestCheckPrintsJSON(t *testing.T) {
	_, out, _ := ssetap(t.Context(), strings.NewReader(cutsStreams), "check", "--json", "--ignore=slow-reader", "-")
	var report map[string]any
	if err := json.Unmarshal([]byte(out), &report); err != nil {
		t.Fatal(err)
	}
	report["findings"] = report["findings"].([]any)[0]
	got, _ := json.Marshal(report)
	const want = `{"files":["-"],"findings":{"file":"-","fix":"set it to 0s","id":"route-timeout","level":"trap",` +
		`"message":"Envoy cuts a stream after 9.00 s.","path":".static_resources.listeners[0].filter_chains[0].filters[0]` +
		`.typed_config.route_config.virtual_hosts[0].routes[0].route.timeout","resource":{"kind":"route","name":"llm"}},` +
		`"ignored":1,"notes":1,"traps":1}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCheckFixPrintsTheFileAndLeavesItAlone(t *testing.T) {
	path := file(t, cutsStreams)
	_, out, log := ssetap(t.Context(), nil, "check", "--fix", path)
	if out != envoy.Observing || !strings.HasPrefix(log, "fixed [route-timeout]: ") {
		t.Errorf("printed:\n%s\nand logged:\n%s", out, log)
	}
	if after, _ := os.ReadFile(path); string(after) != cutsStreams {
		t.Error("the file was changed")
	}
}

func TestCheckOffersFixOnlyWhereItWouldHelp(t *testing.T) {
	for name, c := range map[string]struct {
		input string
		want  bool
	}{
		"a bootstrap with a trap": {cutsStreams, true},
		"a sound one":             {envoy.Observing, false},
		"two in a file":           {cutsStreams + "---\n" + cutsStreams, false},
	} {
		_, _, log := ssetap(t.Context(), nil, "check", file(t, c.input))
		if strings.Contains(log, "check --fix") != c.want {
			t.Errorf("%s: logged %q", name, log)
		}
	}
}
