package envoycheck

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ssetap/ssetap/internal/tap/envoycheck/yamledit"
)

var secretHeaders = []string{
	"authorization", "proxy-authorization", "cookie", "set-cookie", "api-key", "x-api-key", "x-goog-api-key",
	"x-amz-security-token",
	"x-user-openai-key", "x-user-anthropic-key", "x-vsr-internal-auth", // These three are semantic-router's.
}

// socketSecretHeader is where a browser puts its key, since it cannot add a header to a WebSocket's handshake.
const socketSecretHeader = "sec-websocket-protocol"

func (c checker) checkForwardRules(rules node, hasSockets, isObserving bool) {
	allowed, denied := rules.at("allowed_headers"), rules.at("disallowed_headers")
	secrets := slices.Clone(secretHeaders)
	if hasSockets {
		secrets = append(secrets, socketSecretHeader)
	}
	leaked := slices.DeleteFunc(secrets, func(h string) bool { return !forwards(rules, h) })
	if !allowed.present() && len(leaked) > 0 {
		some := strings.Join(leaked[:min(3, len(leaked))], ", ")
		c.trap("credentials-forwarded", allowed, "Credentials reach the tap: "+some+
			". Allow only what it reads, and the headers that --label, --field and --skip-header name.").setAsShipped()
		return
	}
	for _, header := range leaked {
		pattern := []*yaml.Node{yamledit.Scalar("exact"), yamledit.Scalar(header)}
		c.trap("credentials-forwarded", denied.at("patterns"), "allowed_headers lets "+header+" reach the tap.").
			append(&yaml.Node{Kind: yaml.MappingNode, Content: pattern})
	}
	readsSockets := hasSockets && isObserving
	for _, pattern := range modelAt(allowed.model, "patterns").Content {
		header := modelAt(pattern, "exact").Value
		isForSockets := header == "upgrade"
		if forwards(rules, header) || isForSockets && !readsSockets {
			continue
		}
		level, why := note, "The tap reads "+header+", but Envoy holds it back."
		if header == ":status" || strings.HasPrefix(header, "content-") {
			level, why = trap, "The tap cannot read a stream without "+header+", and Envoy holds it back."
		}
		if isForSockets {
			level, why = trap, "The tap cannot read a WebSocket without "+header+", and Envoy holds it back."
		}
		if matchesAny(denied, header) {
			c.add(level, "header-not-forwarded", denied, why).advise("narrow the pattern that matches " + header)
		} else {
			c.add(level, "header-not-forwarded", allowed.at("patterns"), why).append(pattern)
		}
	}
}

func forwards(rules node, header string) bool {
	allowed := rules.at("allowed_headers")
	return (!allowed.present() || matchesAny(allowed, header)) && !matchesAny(rules.at("disallowed_headers"), header)
}

// matchesAny evaluates a ListStringMatcher. Envoy holds header names in lower case.
func matchesAny(list node, header string) bool {
	tests := map[string]func(string, string) bool{
		"exact":  func(a, b string) bool { return a == b },
		"prefix": strings.HasPrefix, "suffix": strings.HasSuffix, "contains": strings.Contains,
	}
	return slices.ContainsFunc(list.at("patterns").items(), func(matcher node) bool {
		for kind, test := range tests {
			if pattern := matcher.at(kind).text(); pattern != "" {
				if matcher.at("ignore_case").isTrue() {
					pattern = strings.ToLower(pattern)
				}
				return test(header, pattern)
			}
		}
		matched, _ := regexp.MatchString("^(?:"+matcher.at("safe_regex", "regex").text()+")$", header)
		return matched
	})
}
