package envoy

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

func toJSON(t *testing.T, config string) string {
	t.Helper()
	var tree any
	if err := yaml.Unmarshal([]byte(config), &tree); err != nil {
		t.Fatal(err)
	}
	text, err := json.MarshalIndent(tree, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryEncodingGivesTheSameFindings(t *testing.T) {
	plain := edit(t, Observing, `allow: true`, "allow: false", `\{interval: 1s`, "{interval: 60s")
	want, _ := check(t, plain)
	utf16 := func(text string, order unicode.Endianness) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return encoded
	}
	for name, input := range map[string]string{
		"JSON":          strings.ReplaceAll(toJSON(t, plain), "/", `\/`),
		"JSON with BOM": "\ufeff" + toJSON(t, plain),
		"BOM and CRLF":  "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16LE JSON": utf16(toJSON(t, plain), unicode.LittleEndian),
		"UTF-16BE YAML": utf16(plain, unicode.BigEndian),
	} {
		if got, traps := check(t, input); got != want || traps != 2 {
			t.Errorf("%s gives:\n%s\nwant:\n%s", name, got, want)
		}
	}

	camel := regexp.MustCompile(`"[a-z0-9_]+":`).ReplaceAllStringFunc(toJSON(t, plain), func(key string) string {
		return regexp.MustCompile(`_.`).ReplaceAllStringFunc(key, func(s string) string { return strings.ToUpper(s[1:]) })
	})
	if got, traps := check(t, camel); traps != 2 || !strings.Contains(got, ".httpFilters[0].typedConfig.failureModeAllow") {
		t.Errorf("camelCase gives:\n%s", got)
	}
}

// The shapes that Istio gives a dump: a TypedStruct, a filter from ECDS and a static listener for statistics.
const istioLikeDump = `configs:
- bootstrap: {node: {user_agent_build_version: {version: {major_number: 1, minor_number: 37}}}}
- ecds_filters:
  - ecds_filter:
      name: meter
      typed_config:
        "@type": x/udpa.type.v1.TypedStruct
        type_url: x/v3.ExternalProcessor
        value: {grpc_service: {envoy_grpc: {cluster_name: "outbound|9702||ssetap.llm"}}}
- static_listeners:
  - listener: {name: stats, default_filter_chain: {filters: [{typed_config: {"@type": x/v3.HttpConnectionManager}}]}}
  dynamic_listeners:
  - active_state:
      listener:
        name: public
        default_filter_chain:
          filters:
          - typed_config:
              "@type": x/v3.HttpConnectionManager
              http_filters:
              - {name: meter, config_discovery: {}}
              - {name: router, typed_config: {"@type": x/v3.ExternalProcessor, allow_mode_override: true}}
`

func TestDumps(t *testing.T) {
	for _, c := range []struct {
		name, want, unwanted string
		edits                []string
	}{
		{"a discovered filter", `.ecds_filter.typed_config.value.failure_mode_allow  (filter "meter")`, "No filter", nil},
		{"Envoy 1.37.0", "a 200 with an empty body", "allow_content_length_header", nil},
		{"Envoy 1.38.0", "allow_content_length_header", "a 200 with an empty body", []string{`37`, "38"}},
		{"no tap", `.http_filters  (listener "public")`, `listener "stats"`, []string{`ssetap`, "other"}},
	} {
		if out, _ := check(t, edit(t, istioLikeDump, c.edits...)); !strings.Contains(out, c.want) || strings.Contains(out, c.unwanted) {
			t.Errorf("%s: want %q and no %q in:\n%s", c.name, c.want, c.unwanted, out)
		}
	}
}

func TestBadInputGetsOneLine(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a: &a [x, x, x, x, x, x, x, x, x]\n")
	for name := 'b'; name < 'k'; name++ {
		fmt.Fprintf(&bomb, "%c: &%c [%s]\n", name, name, strings.Repeat("*"+string(name-1)+", ", 9))
	}
	for input, want := range map[string]string{
		" \n":                               "empty",
		"\x7fELF\x00\x01\xff":               "not valid YAML",
		"a: b\n  c: d":                      "not valid YAML: line 2",
		"a: 1\na: 2\nb: 1\nb: 2":            `"a" already defined`,
		"a: &a [*a]":                        "contains itself",
		bomb.String():                       "excessive aliasing",
		"{\n\"configs\": [\n{":              "not valid JSON: line 3",
		"<html>404</html>":                  "neither an Envoy bootstrap",
		"[1, 2]":                            "neither an Envoy bootstrap",
		"apiVersion: v1\nkind: ConfigMap":   `Kubernetes "ConfigMap"`,
		"static_resources: {listeners: 7}":  "no listener",
		"dynamicResources: {ldsConfig: {}}": "/config_dump",
	} {
		var out strings.Builder
		_, err := Check([]byte(input), &out)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || out.Len() > 0 {
			t.Errorf("%.30q: got %v and %q, want one line with %q", input, err, out.String(), want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add(Observing)
	f.Add(Inline)
	f.Add(istioLikeDump)
	f.Fuzz(func(t *testing.T, input string) {
		if _, err := Check([]byte(input), io.Discard); err != nil && strings.Contains(err.Error(), "\n") {
			t.Errorf("an error of several lines: %v", err)
		}
	})
}
