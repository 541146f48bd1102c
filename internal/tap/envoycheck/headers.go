package envoycheck

import (
	"regexp"
	"slices"
	"strings"
)

func (c checker) checkForwardRules(rules node) {
	secrets := []string{
		"authorization", "proxy-authorization", "cookie", "set-cookie", "api-key", "x-api-key", "x-goog-api-key",
		"x-user-openai-key", "x-user-anthropic-key", "x-vsr-internal-auth", // semantic-router's.
	}
	if leaked := slices.DeleteFunc(secrets, func(h string) bool { return !forwards(rules, h) }); len(leaked) > 0 {
		c.set(trap, rules, "Credentials reach the tap: "+strings.Join(leaked[:min(3, len(leaked))], ", ")+
			". Allow only what it reads, and the headers that --label and --skip-header name.")
		return
	}
	for _, pattern := range modelAt(rules.model, "allowed_headers", "patterns").Content {
		header := modelAt(pattern, "exact").Value
		if forwards(rules, header) {
			continue
		}
		severity, why := note, "The tap reads "+header+", but Envoy holds it back."
		if header == ":status" || strings.HasPrefix(header, "content-") {
			severity, why = trap, "The tap cannot read a stream without "+header+", and Envoy holds it back."
		}
		if denied := rules.at("disallowed_headers"); matchesAny(denied, header) {
			c.add(severity, denied, why, "narrow the pattern that matches "+header)
		} else {
			c.insert(severity, rules.at("allowed_headers", "patterns"), why, "last", pattern)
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
