package envoycheck_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"github.com/ssetap/ssetap/envoy"
	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

func text(t *testing.T, config string) (out string, traps int) {
	t.Helper()
	var b strings.Builder
	report := check(t, envoycheck.Options{}, config)
	if err := report.WriteText(&b); err != nil {
		t.Fatal(err)
	}
	return b.String(), report.Traps
}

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
	plain := edit(t, envoy.Observing, `allow: true`, "allow: false", `\{interval: 1s`, "{interval: 60s")
	want, _ := text(t, plain)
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
		if got, traps := text(t, input); got != want || traps != 2 {
			t.Errorf("%s gives:\n%s\nwant:\n%s", name, got, want)
		}
	}

	camel := regexp.MustCompile(`"[a-z0-9_]+":`).ReplaceAllStringFunc(toJSON(t, plain), func(key string) string {
		return regexp.MustCompile(`_.`).ReplaceAllStringFunc(key, func(s string) string { return strings.ToUpper(s[1:]) })
	})
	if got, traps := text(t, camel); traps != 2 || !strings.Contains(got, ".httpFilters[0].typedConfig.failureModeAllow") {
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
		{"Envoy 1.37.0", "an empty 200", "allow_content_length_header", nil},
		{"Envoy 1.38.0", "allow_content_length_header", "an empty 200", []string{`37`, "38"}},
		{"no tap", `.http_filters  (listener "public")`, `listener "stats"`, []string{`ssetap`, "other"}},
	} {
		if out, _ := text(t, edit(t, istioLikeDump, c.edits...)); !strings.Contains(out, c.want) || strings.Contains(out, c.unwanted) {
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
		" \n":                             "empty",
		"\x7fELF\x00\x01\xff":             "binary",
		"a: b\n  c: d":                    "not valid YAML: line 2",
		"a: 1\na: 2\nb: 1\nb: 2":          `"a" already defined`,
		"a:\n\tb: 1":                      "indented with a tab",
		"```yaml\na: 1\n```":              "Markdown fence",
		"a: &a [*a]":                      "contains itself",
		bomb.String():                     "excessive aliasing",
		"{\n\"configs\": [\n{":            "not valid JSON: line 3",
		"<html>404</html>":                "found no Envoy bootstrap",
		"[1, 2]":                          "found no Envoy bootstrap",
		"apiVersion: v1\nkind: ConfigMap": `the first is a "ConfigMap"`,
		"{{- if .Values.b }}\nb: 2":       "template",
		"a: {{ .Values.a }}":              "template",
		"a: {port: ${PORT}}":              "envsubst",
		"a: 1\n{{- if .Values.b }}\nb: 2": "template",
		"apiVersion: networking.istio.io/v1\nkind: EnvoyFilter":   "istioctl",
		"apiVersion: gateway.networking.k8s.io/v1\nkind: Gateway": "egctl",
		"data: {a.yaml: 'static_resources: ['}":                   `.data["a.yaml"]: not valid YAML`,
		"dynamic_resources: {lds_config: {path: /x/lds.yaml}}":    `"/x/lds.yaml": name that file too`,
		"static_resources: {listeners: 7}":                        "no listener",
		"dynamicResources: {ldsConfig: {}}":                       "/config_dump",
	} {
		_, err := try(envoycheck.Options{}, input)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.30q: got %v, want one line with %q", input, err, want)
		}
	}
}

func indent(text string, by int) string {
	return strings.ReplaceAll("\n"+text, "\n", "\n"+strings.Repeat(" ", by)) + "\n"
}

func configMap(name string, files ...string) string {
	var text strings.Builder
	text.WriteString("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata:\n")
	for i := 0; i < len(files); i += 2 {
		text.WriteString("  " + files[i] + ": |" + indent(files[i+1], 4))
	}
	return text.String()
}

func TestABootstrapIsFoundWhereverItIsKept(t *testing.T) {
	bad := edit(t, envoy.Observing, `allow: true`, "allow: false")
	inMap := configMap("proxy", "envoy.yaml", bad, "README", "static_resources are in envoy.yaml")
	const service, place = "apiVersion: v1\nkind: Service\n", `.data["envoy.yaml"]  (ConfigMap "proxy")`
	applied := strings.Replace(inMap, "{name: proxy}", fmt.Sprintf("{name: proxy, annotations: {applied: %q}}", toJSON(t, inMap)), 1)
	for name, c := range map[string]struct{ input, within string }{
		"a ConfigMap":                {inMap, place},
		"a manifest":                 {"---\n" + service + "---\n" + inMap + "---\n", "document 2, " + place},
		"a list from kubectl":        {`{"apiVersion": "v1", "kind": "List", "items": [` + toJSON(t, applied) + "]}", ".items[0]" + place},
		"objects from jq":            {toJSON(t, service) + toJSON(t, inMap), "document 2, " + place},
		"JSON in a ConfigMap":        {configMap("proxy", "envoy.yaml", toJSON(t, bad)), place},
		"a Secret":                   {"apiVersion: v1\nkind: Secret\ndata:\n  e: " + base64.StdEncoding.EncodeToString([]byte(bad)), ".data.e"},
		"a container's argument":     {"apiVersion: v1\nkind: Pod\nspec:\n  args:\n  - |" + indent(bad, 4), ".spec.args[0]"},
		"Helm values with a string":  {"replicas: 2\nfiles:\n  main: |-" + indent(bad, 4), ".files.main"},
		"Helm values with a mapping": {"configs: [a]\nenvoy:" + indent(bad, 2), ""},
		"placeholders":               {edit(t, bad, `127.0.0.1`, `"{{ .Release.Name }}"`, `8000`, `"${PORT}"`), ""},
	} {
		if found := findings(t, c.input); brief(found) != "trap fail-closed" || found[0].Within != c.within {
			t.Errorf("%s: %s in %+v, want it within %s", name, brief(found), found, c.within)
		}
	}
}

func TestEachBootstrapInAManifestIsJudgedByItself(t *testing.T) {
	manifest := strings.Join([]string{
		configMap("good", "envoy.yaml", envoy.Observing),
		configMap("lost", "envoy.yaml", edit(t, envoy.Observing, `name: ssetap\n    load`, "name: other\n    load")),
		configMap("torn", "envoy.yaml", "static_resources: ["),
	}, "---\n")
	if got := brief(findings(t, manifest)); got != "trap no-tap-cluster, trap unreadable" {
		t.Error(got)
	}
}

// xdsFiles splits a bootstrap into the files of LDS, RDS and CDS.
func xdsFiles(t *testing.T, bootstrap string) (lds, rds, cds string) {
	t.Helper()
	var parsed struct {
		Resources struct{ Listeners, Clusters []map[string]any } `yaml:"static_resources"`
	}
	if err := yaml.Unmarshal([]byte(bootstrap), &parsed); err != nil {
		t.Fatal(err)
	}
	first := func(list any) map[string]any { return list.([]any)[0].(map[string]any) }
	manager := first(first(parsed.Resources.Listeners[0]["filter_chains"])["filters"])["typed_config"].(map[string]any)
	routes := manager["route_config"].(map[string]any)
	routes["name"] = "main"
	delete(manager, "route_config")
	manager["rds"] = map[string]any{"route_config_name": "main", "config_source": map[string]any{"path": "/absent/rds.yaml"}}
	file := func(kind string, resources ...map[string]any) string {
		for _, resource := range resources {
			resource["@type"] = "type.googleapis.com/envoy.config." + kind
		}
		text, _ := yaml.Marshal(map[string]any{"resources": resources})
		return string(text)
	}
	return file("listener.v3.Listener", parsed.Resources.Listeners...), file("route.v3.RouteConfiguration", routes),
		file("cluster.v3.Cluster", parsed.Resources.Clusters...)
}

const dynamicBootstrap = `dynamic_resources:
  lds_config: {path_config_source: {path: /absent/lds.yaml}}
  cds_config: {path_config_source: {path: /absent/cds.yaml}}
`

func TestFilesOfXDSResources(t *testing.T) {
	lds, rds, cds := xdsFiles(t, edit(t, envoy.Observing, `allow: true`, "allow: false", `33554432`, "1", `timeout: 0s`, "timeout: 9s"))
	goodLDS, goodRDS, goodCDS := xdsFiles(t, envoy.Observing)
	const all = "trap fail-closed, trap tap-buffer, trap route-timeout"
	egctl := "default:\n  pod:\n    '@type': x/envoy.admin.v3.RoutesConfigDump\n    dynamicRouteConfigs:\n    - routeConfig:" +
		indent(strings.NewReplacer("resources:\n", "", "    - '@type'", "      '@type'").Replace(rds), 4)
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"together":               {[]string{cds, dynamicBootstrap, rds, lds}, all},
		"in a ConfigMap":         {[]string{configMap("a", "envoy.yaml", dynamicBootstrap, "l", lds, "r", rds, "c", cds)}, all},
		"beside another Envoy's": {[]string{configMap("a", "l", goodLDS, "r", goodRDS, "c", goodCDS), configMap("b", "l", lds, "r", rds, "c", cds)}, all},
		"listeners alone":        {[]string{lds}, "trap fail-closed, note not-checked, note not-checked"},
		"routes alone":           {[]string{rds}, "trap route-timeout, note not-checked"},
		"clusters alone":         {[]string{cds}, "trap tap-buffer, note not-checked"},
		"a section from egctl":   {[]string{egctl}, "trap route-timeout, note not-checked"},
	} {
		if got := brief(findings(t, c.files...)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}

	dir := t.TempDir()
	for name, content := range map[string]string{"cds.yaml": cds, "xds/lds.yaml": lds, "xds/rds.yaml": rds} {
		_ = os.Mkdir(filepath.Join(dir, "xds"), 0o700)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	bootstrap := envoycheck.File{Name: filepath.Join(dir, "envoy.yaml"), Data: []byte(dynamicBootstrap)}
	report, err := envoycheck.Check([]envoycheck.File{bootstrap}, envoycheck.Options{FollowLinks: true})
	if err != nil || brief(particular(report)) != all || report.Findings[0].File != filepath.Join(dir, "xds/lds.yaml") {
		t.Errorf("following the bootstrap: %v, %+v", err, report)
	}
}

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{envoy.Stamped, envoy.Inline, istioLikeDump, gateway, configMap("a", "b", gateway)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		_, checkErr := try(envoycheck.Options{}, input)
		_, fixErr := envoycheck.Fix(envoycheck.File{Data: []byte(input)}, envoycheck.Options{})
		for _, err := range []error{checkErr, fixErr} {
			if err != nil && strings.Contains(err.Error(), "\n") {
				t.Errorf("an error of several lines: %v", err)
			}
		}
	})
}
