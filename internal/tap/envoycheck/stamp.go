package envoycheck

import (
	"regexp"
	"slices"
	"strings"
)

// stampNamespace is the dynamic metadata in which the Lua filter leaves Envoy's time for the tap.
const stampNamespace = "ssetap"

var setsStamp = regexp.MustCompile(`:\s*set\s*\(\s*["']` + stampNamespace + `["']\s*,\s*["']at["']`)

// isStamp reports whether this is the filter that stamps chunks. If its script is in a file, only its name can tell.
func (f filter) isStamp() bool {
	script := luaScript(f, node{})
	return f.isLua() && (setsStamp.MatchString(script.text()) || !script.present() && namesTap(f.entry.at("name")))
}

// checkStamp looks at the optional stamps from Envoy's clock. Set up by halves, they cost CPU and give nothing.
func (c checker) checkStamp(ch chain) {
	tapAt := slices.IndexFunc(ch.filters, filter.isClientSide)
	if tapAt < 0 {
		return
	}
	settings := ch.filters[tapAt].settings.like(modelAt(c.model.stampedFilter, "typed_config"))
	namespaces := settings.at("metadata_options", "forwarding_namespaces", "untyped")
	stampAt := slices.IndexFunc(ch.filters, filter.isStamp)
	if stampAt < 0 {
		if namespaces.contains(stampNamespace) {
			c.trap("stamp-incomplete", ch.manager.at("http_filters"), "The tap is set to get Envoy's time with each "+
				"chunk, but no filter stamps them.").insert("just after the tap's filter", tapAt+1, c.model.stamp)
		}
		return
	}
	stamp := ch.filters[stampAt]
	if !namespaces.contains(stampNamespace) {
		c.trap("stamp-incomplete", namespaces, "A filter stamps each chunk with Envoy's time, "+
			"but the stamps are not sent to the tap.").append(firstItem(namespaces.model))
	}
	if attributes := settings.at("request_attributes"); !attributes.contains("request.time") {
		c.trap("stamp-incomplete", attributes, "The tap cannot use Envoy's stamps without the time of the request.").
			append(firstItem(attributes.model))
	}
	if script := luaScript(stamp, node{}); script.present() && !strings.Contains(script.text(), "bodyChunks") {
		c.trap("stamp-incomplete", script, "This script does not stamp each chunk.").
			advise("use this filter in its place:\n" + listItem(c.model.stamp))
	}
	if stampAt != tapAt+1 {
		// A response passes the filters from the last to the first.
		why := "Another filter stands between the stamp and the tap, so the tap's times leave out its delay."
		if stampAt < tapAt {
			why = "A response reaches this filter only after the tap, which therefore gets no stamps."
		}
		c.trap("stamp-misplaced", stamp.entry, why).move("to just after the tap's filter", tapAt+1)
	}
}
