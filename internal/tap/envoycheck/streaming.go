package envoycheck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// likelihood is how sure it is that a route carries streams. No configuration says so, and a timeout that cuts
// a chat is right for static files, so this file guesses from paths and names unless the user names the routes.
type likelihood int

const (
	never    likelihood = iota // Its path or its backend is known not to stream.
	unlikely                   // Its names suggest something else.
	possible                   // Nothing tells.
	likely                     // It is set up for streams, or chat requests would end up on it.
	reached                    // A path from --streaming-route ends up on it, as on any listener's catch-all route.
	certain                    // Its path or its names speak of models or streams.
)

const chatPath = "/v1/chat/completions"

var (
	streamingPaths = []string{chatPath, "/v1/completions", "/v1/responses", "/v1/messages"}

	streamWords = strings.Fields(`chat completion completions messages responses generate generation stream streams
		streaming sse events mcp converse speech`)
	modelWords = strings.Fields(`llm llms model models inference ai openai anthropic claude gpt gemini bedrock vertex
		vllm sglang tgi triton ollama llama llamacpp litellm`)
	vectorWords  = strings.Fields(`embed embedding embeddings rerank reranker reranking`)
	serviceWords = strings.Fields(`health healthz healthcheck ready readyz readiness livez liveness metrics stats
		prometheus admin static assets`)
	quietWords = slices.Concat(vectorWords, serviceWords, strings.Fields(`ping version grafana favicon robots css js png
		svg ico html docs openapi swagger ui web frontend site website dashboard auth oauth login logout known
		tokenize detokenize tokens moderations classify score files batches tags`))

	wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
)

func words(text string) []string {
	found := wordPattern.FindAllString(text, -1)
	for i, word := range found {
		found[i] = strings.ToLower(word)
	}
	return found
}

func mentions(text string, vocabulary []string) bool {
	return slices.ContainsFunc(words(text), func(word string) bool { return slices.Contains(vocabulary, word) })
}

// guess judges a route by its path, and then by its names.
func guess(r route, listener string) likelihood {
	if !r.forwards {
		return never
	}
	if byPath := guessByPath(r); byPath != possible {
		return byPath
	}
	byName := guessByNames(r, listener)
	switch {
	case byName == never || byName == certain && r.isSubtree() && !r.takesLeftovers():
		return byName
	case byName == unlikely || r.at("match").hasAny("path"):
		return unlikely
	case r.receives(chatPath) || r.at("route", "timeout").duration(defaultRouteTimeout) == 0:
		return likely
	}
	return possible
}

// takesLeftovers reports whether the route covers the usual streaming endpoints, but earlier ones take them all.
func (r route) takesLeftovers() bool {
	return r.matchesPath(chatPath) && !slices.ContainsFunc(streamingPaths, r.receives)
}

// guessByPath goes by the last word that tells, so that /v1/messages/count_tokens is not taken for /v1/messages.
func guessByPath(r route) likelihood {
	if r.at("match").hasAny("safe_regex") && mentions(r.path, streamWords) {
		return certain // A pattern may list several endpoints.
	}
	if strings.HasSuffix(r.path, "v1/models") {
		return never // Other paths that end in models lead to Gemini's and KServe's streams.
	}
	for _, word := range slices.Backward(words(r.path)) {
		switch {
		case slices.Contains(streamWords, word):
			return certain
		case slices.Contains(quietWords, word):
			return never
		case slices.Contains(modelWords, word) && r.isSubtree():
			return certain
		}
	}
	return possible
}

func guessByNames(r route, listener string) likelihood {
	var headers []string
	for _, header := range r.at("match", "headers").items() {
		headers = append(headers, header.name(), header.at("exact_match").text())
		for _, value := range header.at("string_match").children() {
			headers = append(headers, value.text())
		}
	}
	for _, name := range []string{strings.Join(headers, " "), r.name(), strings.Join(r.clusters(), " ")} {
		switch {
		case mentions(name, streamWords):
			return certain
		case mentions(name, vectorWords):
			return never
		case mentions(name, modelWords):
			return certain
		case mentions(name, quietWords):
			return unlikely
		}
	}
	if mentions(r.host.name()+" "+listener, serviceWords) {
		return unlikely
	}
	return possible
}

func (c *config) isAdmin(cluster string) bool {
	return slices.ContainsFunc(endpoints(c.find(kindCluster, cluster)), func(address node) bool {
		socket := address.at("socket_address")
		isLocal := socket.at("address").is("127.0.0.1", "::1", "localhost", "0.0.0.0")
		return isLocal && c.adminPort != "" && socket.at("port_value").is(c.adminPort)
	})
}

// raiseBySharedCluster takes a subtree of paths to stream if another route streams from the same backend.
func raiseBySharedCluster(routes []route) {
	streaming := map[string]bool{}
	for _, r := range routes {
		for _, cluster := range r.clusters() {
			streaming[cluster] = streaming[cluster] || r.likelihood >= likely
		}
	}
	for i, r := range routes {
		shares := slices.ContainsFunc(r.clusters(), func(cluster string) bool { return streaming[cluster] })
		if r.likelihood == possible && r.isSubtree() && shares && !r.takesLeftovers() {
			routes[i].likelihood = likely
		}
	}
}

// routeNames holds the values of --streaming-route, which replace the guess.
type routeNames struct {
	values  []string
	matched map[string]bool
}

func (n routeNames) apply(routes []route) {
	if len(n.values) == 0 {
		return
	}
	guessed := slices.Clone(routes)
	for i := range routes {
		routes[i].likelihood = never
	}
	for _, value := range n.values {
		pattern := namePattern(value)
		for i, r := range guessed {
			switch {
			case !r.forwards:
			case pattern.MatchString(r.owner.Name):
				routes[i].likelihood = certain
				n.matched[value] = true
			case strings.HasPrefix(value, "/") && r.receives(value):
				routes[i].likelihood = max(routes[i].likelihood, r.likelihood, reached)
				n.matched[value] = true
			}
		}
	}
}

// verify fails on a value that named nothing, because a misspelt name would let every route pass.
func (n routeNames) verify() error {
	for _, value := range n.values {
		if !n.matched[value] {
			return fmt.Errorf("--streaming-route: no route has the name %q or forwards that path", value)
		}
	}
	return nil
}

// markStreaming decides which routes the checks take to stream: the likely ones, or failing that the likeliest.
// Where the tap is installed, its own listeners set that standard.
func markStreaming(chains []chain) {
	anyTap := slices.ContainsFunc(chains, chain.hasTap)
	best := unlikely
	for _, ch := range chains {
		for _, r := range ch.routes {
			if ch.hasTap() == anyTap {
				best = max(best, r.likelihood)
			}
		}
	}
	for _, ch := range chains {
		for i, r := range ch.routes {
			ch.routes[i].streams = r.likelihood >= min(best, likely)
		}
	}
}

// mayStream reports whether the listener is one that the tap belongs on.
func (ch chain) mayStream() bool {
	if !ch.table.present() || len(ch.routes) == 0 && ch.hasUnreadRoutes() {
		return !mentions(ch.manager.owner.Name, serviceWords)
	}
	return slices.ContainsFunc(ch.routes, func(r route) bool { return r.streams })
}

// hasUnreadRoutes reports whether routes come from VHDS or from a matcher tree, neither of which is read.
func (ch chain) hasUnreadRoutes() bool {
	hasMatcher := func(host node) bool { return host.hasAny("matcher") }
	return ch.table.hasAny("vhds") || slices.ContainsFunc(ch.table.at("virtual_hosts").items(), hasMatcher)
}
