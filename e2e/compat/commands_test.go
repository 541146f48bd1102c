package compat

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

var (
	flagStart = regexp.MustCompile(`(?m)^ {2,6}(?:-\w, )?--`)
	// A default is quoted or starts with a digit. Anything else after the equals sign is a placeholder.
	flagUsage    = regexp.MustCompile(`^([\w\[\]-]+)(=)?("[^"]*"|\d\S*)?`)
	flagVariable = regexp.MustCompile(`\$(SSE\w+)`)
)

func TestFlagsDefaultsAndVariables(t *testing.T) {
	flags := facts{}
	for program, commands := range map[string][]string{
		"ssetap":  {"serve", "inspect", "check"},
		"ssesoak": {"demo", "mock", "run", "watch", "report", "compare"},
	} {
		for _, command := range commands {
			help, _ := execute(t, "", program, command, "--help")
			for _, entry := range flagStart.Split(help, -1)[1:] {
				flags.addFlag(program+" "+command, entry)
			}
		}
	}
	harness.Must(t, flags.holdFrozen("flags.txt"))
}

// addFlag adds what one entry of a command's help says.
func (f facts) addFlag(command, entry string) {
	usage := flagUsage.FindStringSubmatch(entry)
	name, takesValue, value := usage[1], usage[2] != "", usage[3]
	if takesValue {
		f.add("%s --%s takes a value", command, name)
	} else {
		f.add("%s --%s is a switch", command, strings.Replace(name, "[no-]", "", 1))
		f.add("%s --%s is a switch", command, strings.Replace(name, "[no-]", "no-", 1))
	}
	if value != "" {
		f.add("%s --%s defaults to %s", command, name, strings.Trim(value, `"`))
	}
	for _, variable := range flagVariable.FindAllStringSubmatch(entry, -1) {
		f.add("%s --%s reads %s", command, name, variable[1])
	}
}

// soak is the command of a very short run, to which flags can be added.
const soak = "ssesoak run --requests=4 --concurrency=2 --rounds=1 --warmup=0s --quiet-gap=0s " +
	"--first-frame=1ms --interval=1ms --frames=3 --out=OUT "

// executeLine runs a command line in which OUT stands for a fresh folder.
func executeLine(t *testing.T, input, command string) (output string, status int) {
	t.Helper()
	harness.Command(t, "ssetap") // ssesoak looks for it beside itself.
	words := strings.Fields(command)
	out := slices.Index(words, "--out=OUT")
	if out >= 0 {
		words[out] = "--out=" + t.TempDir()
	}
	return execute(t, input, words[0], words[1:]...)
}

// Help does not list every value that a flag takes. A run that starts has taken its flags, whatever its verdict.
func TestFlagValues(t *testing.T) {
	const gates = `--rounds=2 --max=stalls=0 --max=scrape_errors=0 --min=success_rate=99.9%
		--max=rss_growth=10% --max=rss_growth=20MiB --max=goroutine_growth=5 --max=first_frame_mean=800ms
		--max=first_output_p50=1s --max=inter_frame_p90=1s --max=inter_output_p99=1s --max=duration_p99=1s
		--max=time_per_output_token_p99=1s --max=first_audio_p99=1s --max=audio_duration_p99=1s
		--max=audio_underrun_p99=1s --max=audio_rtf_p99=1`
	for _, flags := range []string{
		gates, "--api=completions --fault=mixed=0", "--api=responses --no-reuse", "--api=messages", "--api=gemini",
		"--api=audio", "--api=speech", "--api=chat --response-mode=buffered", "--tap-flag=--max-held-bytes=100MB",
	} {
		output, status := executeLine(t, "", soak+flags)
		if status != 0 && status != 1 {
			t.Errorf("with %s the status is %d:\n%s", flags, status, output)
		}
	}
}

func TestExitStatuses(t *testing.T) {
	const (
		text = `data: {"object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":"Hi"}}]}` + "\n\n"
		stop = `data: {"choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n"
	)
	cutting := strings.Replace(frozen(t, "envoy.yaml"), ", timeout: 0s", "", 1)
	for _, c := range []struct {
		name, command, input string
		want                 int
	}{
		{"no command", "ssetap", "", 2},
		{"help", "ssetap help serve", "", 0},
		{"version", "ssetap --version", "", 0},
		{"unknown flag", "ssetap serve --no-such-flag", "", 2},
		{"bad limit", "ssetap serve --max-streams=0", "", 2},
		{"complete stream", "ssetap inspect -", text + stop, 0},
		{"curl -i", "ssetap inspect --json -", "HTTP/2 200\r\ncontent-type: text/event-stream\r\n\r\n" + text + stop, 0},
		{"truncated stream", "ssetap inspect -", text, 1},
		{"malformed frame", "ssetap inspect -", text + "data: {\n\n" + stop, 1},
		{"no stream", "ssetap inspect -", "<html>Bad gateway</html>\n", 1},
		{"missing capture", "ssetap inspect testdata/missing", "", 2},
		{"observing bootstrap", "ssetap check testdata/envoy.yaml", "", 0},
		{"inline bootstrap", "ssetap check testdata/envoy-inline.yaml", "", 0},
		{"route timeout", "ssetap check -", cutting, 1},
		{"no configuration", "ssetap check -", "[", 2},
		{"no soak command", "ssesoak", "", 2},
		{"soak version", "ssesoak --version", "", 0},
		{"missing results", "ssesoak report testdata/missing", "", 2},
		{"gates met", soak + "--max=malformed=0 --min=success_rate=1 --envoy-config=testdata/envoy.yaml", "", 0},
		{"gate missed", soak + "--max=malformed=0 --fault=invalid_json=1 --envoy-config=inline", "", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			output, status := executeLine(t, c.input, c.command)
			if status != c.want {
				t.Errorf("%s exits with %d, want %d:\n%s", c.command, status, c.want, output)
			}
		})
	}
}

func TestRoutesAndCleanStop(t *testing.T) {
	tap := exec.Command(harness.Command(t, "ssetap"), "serve")
	tap.Env = []string{
		"SSETAP_LISTEN=127.0.0.1:0", "SSETAP_METRICS_LISTEN=127.0.0.1:0", "SSETAP_DEBUG_LISTEN=127.0.0.1:0",
		"SSETAP_MAX_STREAMS=", // An empty variable means the default.
	}
	addresses := serve(t, tap, `msg=listening grpc=\S+ metrics=(\S+) debug=(\S+)`)
	for address, paths := range map[string]string{
		addresses[0]: "/ /metrics /-/healthy /-/ready",
		addresses[1]: "/ /live.json /debug/pprof/ /debug/pprof/heap /debug/pprof/goroutine /debug/pprof/symbol " +
			"/debug/pprof/profile?seconds=1 /debug/pprof/trace?seconds=0.01",
	} {
		for path := range strings.FieldsSeq(paths) {
			status, body := get(t, "http://"+address+path)
			if status != 200 || body == "" {
				t.Errorf("%s answers %d with %d bytes", path, status, len(body))
			}
		}
	}
	harness.Must(t, tap.Process.Signal(syscall.SIGTERM))
	harness.Must(t, tap.Wait())
}
