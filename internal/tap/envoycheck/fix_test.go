package envoycheck_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

func TestFixKeepsEveryOtherLineAsItWas(t *testing.T) {
	fixed := fix(t, envoycheck.Options{}, edit(t, gateway, `, timeout: 0s\}  # As long`, "}  # As long")).Text
	lines := strings.Split(fixed, "\n")
	for line := range strings.SplitSeq(strings.Replace(gateway, "  # As long", " # As long", 1), "\n") {
		if strings.Contains(line, "v3.Router}") {
			continue // The first router gains the log of attempts.
		}
		at := slices.Index(lines, line)
		if at < 0 {
			t.Fatalf("%q is lost or out of order in:\n%s", line, fixed)
		}
		lines = lines[at+1:]
	}
	if !strings.Contains(fixed, "v3.Router\n                      upstream_log:\n") {
		t.Errorf("the log of attempts is not laid out as a block:\n%s", fixed)
	}
	if again := fix(t, envoycheck.Options{}, fixed); again.Text != fixed || len(again.Changes) > 0 {
		t.Errorf("a second run makes changes: %s", brief(again.Changes))
	}
}

func TestFixLeavesWhatIsIgnoredOrMayBeMeantOrTakesJudgement(t *testing.T) {
	config := edit(t, envoy.Observing, slices.Concat(
		withLua(`function envoy_on_response(h) h:body() end`),
		[]string{`allow: true`, "allow: false", `timeout: 0s`, "timeout: 600s"})...)
	fixed := fix(t, envoycheck.Options{Ignore: []string{"fail-closed"}}, config)
	if left := brief(particular(fixed.Report)); fixed.Text != config || left != "trap lua-buffers, note route-timeout" {
		t.Errorf("changed %s, and left %s", brief(fixed.Changes), left)
	}
}

func TestFixDoesNotChangeARouteThatSharesAnAnchor(t *testing.T) {
	config := edit(t, gateway,
		`\{cluster: pool, timeout: 0s\}  # As long`, "&short {cluster: pool, timeout: 7s} #", `\{cluster: pool, timeout: 1s\}`, "*short")
	if fixed := fix(t, envoycheck.Options{}, config); strings.Count(fixed.Text, "timeout: 7s") != 1 || fixed.Report.Traps > 0 {
		t.Errorf("got:\n%s", fixed.Text)
	}
}

func TestTheAddedClusterLeadsToTheGivenAddress(t *testing.T) {
	for address, want := range map[string][]string{
		"10.0.0.7:81":      {"address: 10.0.0.7, port_value: 81"},
		"taps.llm:9702":    {"address: taps.llm, port_value: 9702", "type: LOGICAL_DNS"},
		"unix:/run/t.sock": {"path: /run/t.sock"},
	} {
		fixed := fix(t, envoycheck.Options{TapAddress: address}, gateway).Text
		if left := findings(t, fixed); len(left) > 0 {
			t.Errorf("%s: the added cluster gets %s", address, brief(left))
		}
		if slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(fixed, part) }) {
			t.Errorf("%s: want %q in:\n%s", address, want, fixed)
		}
	}
	if _, err := try(envoycheck.Options{TapAddress: "taps"}, gateway); err == nil {
		t.Error("an address with no port is accepted")
	}
}

func TestFixSaysWhyItRefusesAFile(t *testing.T) {
	for _, c := range []struct{ input, want string }{
		{toJSON(t, gateway), "is JSON"},
		{configMap("a", "envoy.yaml", gateway), "save it by itself"},
		{gateway + "---\n" + gateway, "save it by itself"},
		{istioLikeDump, "has no bootstrap"},
		{edit(t, gateway, `8000`, "{{ .Port }}"), "template"},
		{edit(t, gateway, `8000`, "${PORT}"), "template"},
		{"dynamic_resources: {lds_config: {path: lds.yaml}}", "from LDS"},
		{"\x7fELF\x00\n{{", "binary"},
	} {
		_, err := envoycheck.Fix(envoycheck.File{Data: []byte(c.input)}, envoycheck.Options{})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestFixSaysThatItDidNotSeeAClusterFromCDS(t *testing.T) {
	config := edit(t, envoy.Observing, `cluster: backend`, "cluster: elsewhere")
	config += "dynamic_resources: {cds_config: {path: cds.yaml}}\n"
	if left := brief(particular(fix(t, envoycheck.Options{}, config).Report)); left != "note not-checked" {
		t.Errorf("got %q", left)
	}
}

func TestFixSaysWhenItStartsSendingPrompts(t *testing.T) {
	for config, want := range map[string]bool{
		gateway: true,
		edit(t, envoy.Observing, `request_body_mode: STREAMED`, ""): true,
		edit(t, envoy.Observing, `allow: true`, "allow: false"):     false,
	} {
		var summary strings.Builder
		if err := fix(t, envoycheck.Options{}, config).WriteSummary(&summary); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(summary.String(), "will send prompts") != want {
			t.Errorf("want %v in:\n%s", want, &summary)
		}
	}
}
