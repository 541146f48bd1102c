package envoycheck

import (
	"regexp"
	"slices"
	"strings"
)

// checkBuffering looks for filters that hold back a route's whole response.
func (c checker) checkBuffering(ch chain, r route) {
	for _, f := range ch.filters {
		perRoute, runs := f.on(r)
		switch {
		case runs && f.isLua():
			c.checkLua(luaScript(f, perRoute))
		case runs && f.isOtherProcessor():
			c.checkProcessorBuffers(f, perRoute)
		}
	}
}

func (c checker) checkProcessorBuffers(f filter, perRoute node) {
	// Observing never holds a body back, and a processor that may override the mode can choose to stream.
	if f.isObserving() || f.settings.at("allow_mode_override").isTrue() {
		return
	}
	mode := firstPresent(perRoute.at("overrides", "processing_mode"), f.settings.at("processing_mode"))
	if body := mode.at("response_body_mode"); body.is("BUFFERED", "2", "BUFFERED_PARTIAL", "3") {
		c.trap("processor-buffers", body, "Envoy holds back the response for this processor, so it cannot stream.").
			advise("use STREAMED or NONE, or allow_mode_override, whichever the processor supports")
	}
}

// luaScript returns the script that a Lua filter runs on a route. A script in a file of its own is not seen.
func luaScript(f filter, perRoute node) node {
	if name := perRoute.name(); name != "" {
		return f.settings.at("source_codes", name, "inline_string")
	}
	if own := perRoute.at("source_code"); own.present() {
		return own.at("inline_string")
	}
	return firstPresent(f.settings.at("default_source_code", "inline_string"), f.settings.at("inline_code"))
}

var (
	luaComment   = regexp.MustCompile(`(?s)--\[\[.*?\]\]|--[^\n]*`)
	luaFunction  = regexp.MustCompile(`\bfunction\s+(?:\w+[.:])*(\w+)\s*\(|\b(envoy_on_\w+)\s*=\s*function\b`)
	luaCall      = regexp.MustCompile(`(\w+)\s*\(`)
	luaBodyCall  = regexp.MustCompile(`:\s*body\s*\(`)
	luaTestsKind = regexp.MustCompile(`(?is)(content%?-type|:status).*\bif\b|\bif\b.*(content%?-type|:status)`)
)

// checkLua looks for a call of body() on the response, which suspends the script until the response has ended.
func (c checker) checkLua(script node) {
	code := responseCode(script.text())
	call := luaBodyCall.FindStringIndex(code)
	if call == nil {
		return
	}
	const fix = "read it with bodyChunks(), or turn the filter off on the routes that stream"
	if luaTestsKind.MatchString(code[:call[0]]) {
		c.note("lua-buffers", script, "This script calls body() on some responses, which holds those back.").
			advise("see that its condition leaves streams out, or " + fix)
		return
	}
	c.trap("lua-buffers", script, "This script calls body() on the response, which holds it back to its end.").
		advise(fix)
}

// responseCode returns envoy_on_response and the functions that it calls.
// A function is taken to reach as far as the next named one.
func responseCode(script string) string {
	script = luaComment.ReplaceAllString(script, "")
	bodies := map[string]string{}
	end := len(script)
	heads := luaFunction.FindAllStringIndex(script, -1)
	for _, head := range slices.Backward(heads) {
		names := luaFunction.FindStringSubmatch(script[head[0]:head[1]])
		body := script[head[1]:end]
		before := script[:head[0]]
		isNested := strings.HasSuffix(before, " local ") || strings.HasSuffix(before, "\tlocal ")
		if !isNested {
			bodies[names[1]+names[2]] = body
			end = head[0]
		}
	}
	var code strings.Builder
	for pending := []string{"envoy_on_response"}; len(pending) > 0; pending = pending[1:] {
		body := bodies[pending[0]]
		delete(bodies, pending[0])
		code.WriteString(body)
		for _, call := range luaCall.FindAllStringSubmatch(body, -1) {
			pending = append(pending, call[1])
		}
	}
	return code.String()
}
