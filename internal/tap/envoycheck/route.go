package envoycheck

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// route is an entry of a virtual host's routes.
type route struct {
	node
	host, table node
	earlier     []route           // The routes of its host that Envoy tries first.
	path        string            // The prefix, path or pattern that it matches.
	matchesPath func(string) bool // It leaves out headers and other conditions.
	conditional bool              // It takes only some of the requests for its paths.
	forwards    bool              // It leads to a backend other than Envoy's own admin port.
	likelihood  likelihood
	streams     bool // The checks take it to carry streams.
	hasSockets  bool // A request on it may become a WebSocket.
}

func (c *config) readRoutes(table node, listener string) []route {
	var all []route
	for _, host := range table.at("virtual_hosts").items() {
		var routes []route
		for _, entry := range host.at("routes").items() {
			r := route{host: host, table: table, earlier: routes}
			r.path, r.matchesPath = pathMatcher(entry.at("match"))
			r.node = entry.named("route", cmp.Or(entry.name(), r.path))
			r.conditional = hasConditions(entry.at("match"))
			r.forwards = entry.hasAny("route") && !slices.ContainsFunc(r.clusters(), c.isAdmin)
			r.likelihood = guess(r, listener)
			routes = append(routes, r)
		}
		all = append(all, routes...)
	}
	raiseBySharedCluster(all)
	return all
}

var templateVariable = regexp.MustCompile(`\\\{.*?\\\}|(\\\*)+`)

// pathMatcher evaluates the path of a RouteMatch.
func pathMatcher(match node) (text string, matches func(string) bool) {
	var expression string
	switch {
	case match.hasAny("prefix"):
		text = match.at("prefix").text()
		expression = regexp.QuoteMeta(text) + ".*"
	case match.hasAny("path_separated_prefix"):
		text = match.at("path_separated_prefix").text()
		expression = regexp.QuoteMeta(text) + "(/.*)?"
	case match.hasAny("safe_regex"):
		text = match.at("safe_regex", "regex").text()
		expression = text
	case match.hasAny("path_match_policy"):
		text = match.at("path_match_policy", "typed_config", "path_template").text()
		expression = templateVariable.ReplaceAllString(regexp.QuoteMeta(text), ".*")
	default:
		text = match.at("path").text()
		expression = regexp.QuoteMeta(text)
	}
	if sensitive := match.at("case_sensitive"); sensitive.present() && !sensitive.isTrue() {
		expression = "(?i)" + expression
	}
	compiled, err := regexp.Compile("^(?:" + expression + ")$")
	return text, func(path string) bool { return err == nil && compiled.MatchString(path) }
}

func hasConditions(match node) bool {
	for _, key := range []string{
		"headers", "query_parameters", "cookies", "dynamic_metadata", "filter_state", "runtime_fraction", "grpc",
		"tls_context",
	} {
		if len(match.at(key).items()) > 0 {
			return true
		}
	}
	return false
}

// receives reports whether a request for this path can end up on the route.
func (r route) receives(path string) bool {
	if !r.matchesPath(path) {
		return false
	}
	_, shadowed := firstToTake(r.earlier, path)
	return !shadowed
}

// firstToTake returns the route of a request that meets no condition but its path.
func firstToTake(routes []route, path string) (route, bool) {
	for i := range routes {
		if !routes[i].conditional && routes[i].matchesPath(path) {
			return routes[i], true
		}
	}
	return route{}, false
}

// clusters returns the names of the clusters that the route forwards to.
func (r route) clusters() []string {
	var names []string
	if name := r.at("route", "cluster").text(); name != "" {
		names = append(names, name)
	}
	for _, weighted := range r.at("route", "weighted_clusters", "clusters").items() {
		names = append(names, weighted.name())
	}
	return names
}

// isSubtree reports whether the route hands a whole tree of paths to its backend, as /, /v1 and /team-a/ do.
func (r route) isSubtree() bool {
	if r.at("match").hasAny("path") {
		return false
	}
	return strings.Count(r.path, "/") <= 1 || endsInSubtree.MatchString(r.path)
}

var endsInSubtree = regexp.MustCompile(`(/|/v\d\w*|[*+}]\)?\??\$?)$`)
