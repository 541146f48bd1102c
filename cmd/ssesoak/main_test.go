package main

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
)

func TestBadInputGetsOneLineAndStatus2(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("summary.json", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	here := "http://" + taken.Addr().String()
	for args, want := range map[string]string{
		"run --nonsense":                                        "unknown flag --nonsense",
		"mock --listen " + taken.Addr().String():                "address already in use",
		"mock --fault gremlins=0.1":                             `unknown fault "gremlins"`,
		"mock --fault mixed=5":                                  "between 0 and 1",
		"mock --fault stall=.6 --fault reset=.6":                "add up to 1.2",
		"mock --interval=-1s":                                   "negative",
		"mock --upstream nowhere":                               "must be a URL",
		"run --concurrency 0":                                   "--concurrency must be",
		"run --concurrency 5 --rate 5":                          "can't be used together",
		"run --requests 0":                                      "--requests or --duration above 0",
		"run --rounds 0":                                        "--rounds must be",
		"run --frames=-1":                                       "frames must be",
		"run --header nocolon":                                  "NAME: VALUE",
		"run --max speed=1":                                     "no such gate",
		"run --rounds 1 --max rss_growth=1%":                    "--rounds 2 or more",
		"run --response-mode buffered --max first_frame_p99=1s": "needs --response-mode streaming",
		"run --envoy-config missing.yaml":                       "neither observing, inline nor a file",
		"run --out .":                                           "already holds results",
		"run --metrics-url " + here:                             "needs --url",
		"run --url " + here:                                     "needs --model",
		"run --max gateway_rss_growth=1%":                       "needs --gateway-metrics-url",
		"run --model m --max stalls=0 --url " + here:            "needs --metrics-url",
		"run --model m --api chat,messages --url " + here + "/v1/messages": "the path of one API",
		"run --min slo_met=99%":                                "needs --slo",
		"run --slo batch:gap=1s":                               "leave the route out",
		"run --slo speed=1s":                                   "there is no limit",
		"run --max regression=5%":                              "needs --baseline",
		"run --baseline missing":                               "--baseline: missing is not a results folder",
		"run --baseline . --out . --overwrite":                 "would replace",
		"run --prompts summary.json":                           "holds no prompt",
		"run --prompts p --prompt q":                           "can't be used together",
		"run --input-tokens 9-3":                               "rising range",
		"run --api chat=0":                                     "weight of chat",
		"run --api speech --tool-calls 0.5":                    "has none",
		"run --hang-ups 20":                                    "between 0 and 1",
		"run --arrivals poisson":                               "needs --rate",
		"run --ignore-defect gremlins":                         "no defect",
		"run --ramp rate=1,2":                                  "needs an objective",
		"run --max first_audio_p99=1s":                         "needs spoken answers",
		"run --response-mode buffered --max stalls=0":          "needs --response-mode streaming",
		"run --model a,,b":                                     "a name is missing",
		"run --turns 3":                                        "need --api realtime",
		"run --api realtime --turns 0":                         "--turns must be",
		"run --api realtime --response-mode buffered":          "always streams",
		"run --speed 2":                                        "needs --replay",
		"run stray":                                            "unexpected argument stray",
		"run --replay summary.json --speed 0":                  "--speed must be",
		"run --replay summary.json --rate 5":                   "the records decide",
		"run --replay summary.json --model a=3,b=1":            "is one name",
		"run --replay summary.json":                            "--replay: there is no record",
		"run --replay summary.json missing":                    "missing: no such file",
		"run --ramp rate=2,1":                                  "must rise",
		"run --ramp concurrency=1:2:0.5":                       "whole number",
		"run --ramp rate=1:1e9:1":                              "from 2 to 1000 steps",
		"run --ramp rate=1,2 --rounds 2":                       "can't be used together",
		"run --ramp concurrency=1,30000 --slo gap=1s":          "--concurrency must be",
		"run --ramp rate=1,2 --slo gap=1s --max rss_growth=1%": "does not go with --ramp",
		"run --url " + here + " --jitter 1s":                   "--jitter is for the built-in gateway",
		"run --url " + here + " --metrics-url " + here:         "needs --model",
		"watch":                                              "--metrics-url",
		"watch --metrics-url nowhere":                        "not a URL",
		"watch --rounds 2 --metrics-url " + here:             "needs --duration",
		"report missing":                                     "not a results folder",
		"compare --model m --url nowhere":                    "not a URL",
		"compare --model m --aiperf ./missing --url " + here: "`make compare` installs AIPerf",
	} {
		var out, log strings.Builder
		status := execute(t.Context(), strings.Fields(args), &out, &log)
		if status != 2 || out.Len() > 0 || strings.Count(log.String(), "\n") != 1 || !strings.Contains(log.String(), want) {
			t.Errorf("%q: status %d, printed %q and %q, want %q", args, status, &out, &log, want)
		}
	}
	if left, _ := filepath.Glob("*"); len(left) != 1 {
		t.Errorf("commands that could not run left %v", left)
	}
}

func TestTheLengthOfARoundSetsItsPauses(t *testing.T) {
	const s = time.Second
	for args, want := range map[string][3]time.Duration{
		"run":                           {600 * s, 60 * s, 30 * s},
		"run --quick":                   {80 * s, 8 * s, 4 * s},
		"run --quick --requests 50":     {0, s, s},
		"run --duration 2s --warmup 0s": {2 * s, 0, s},
	} {
		var c commands
		if _, err := kong.Must(&c, helpVariables()).Parse(strings.Fields(args)); err != nil {
			t.Fatal(err)
		}
		if p := c.Run.plan(); [3]time.Duration{p.RoundDuration, p.WarmupDuration, p.QuietGap} != want || p.Concurrency != 100 || !p.Reuse {
			t.Errorf("%s: %+v", args, p)
		}
	}
}

func TestAWrongMetricsPathIsNamedWithoutItsCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "not metrics here\n") }))
	defer server.Close()
	address := strings.Replace(server.URL, "//", "//user:SECRET@", 1) + "/?key=SECRET"
	var log strings.Builder
	status := execute(t.Context(), []string{"watch", "--out", t.TempDir(), "--metrics-url", address}, io.Discard, &log)
	if status != 2 || !strings.Contains(log.String(), "usually /metrics") || strings.Contains(log.String(), "SECRET") {
		t.Errorf("status %d and %q", status, log.String())
	}
}
