// Package envoycheck finds the settings in an Envoy configuration that harm streams, let ssetap harm them, or make
// it measure wrongly. It reads the input as a plain tree, so that the tap need not link Envoy's whole API.
package envoycheck

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
)

// Options adjusts a check.
type Options struct {
	TapAddress      string   // HOST:PORT or unix:PATH for a cluster that is added, in place of the shipped address.
	Ignore          []string // Each is ID or ID=NAME.
	StreamingRoutes []string // Names or request paths. With none, the streaming routes are guessed.
	FollowLinks     bool     // Whether to read the LDS, CDS and RDS files that a lone file names.
}

// Check judges the Envoy configuration in the files. An error is one line, and means that they could not be checked.
func Check(files []File, o Options) (*Report, error) {
	in := &input{}
	for _, file := range files {
		if err := in.readFile(file); err != nil {
			return nil, err
		}
	}
	if o.FollowLinks && len(files) == 1 {
		if err := in.readLinkedFiles(filepath.Dir(files[0].Name)); err != nil {
			return nil, err
		}
	}
	report, err := check(in, o)
	if err != nil {
		return nil, err
	}
	hasEdits := slices.ContainsFunc(report.Findings, (*Finding).isForFix)
	report.Fixable = hasEdits && len(in.files) == 1 && whyNoFix(in, files[0].Data) == ""
	return report, nil
}

// checker checks one configuration of the input.
type checker struct {
	*config
	*findings
	model model
	named routeNames
}

func check(in *input, o Options) (*Report, error) {
	ignores, err := parseIgnores(o.Ignore)
	if err != nil {
		return nil, err
	}
	c := checker{findings: &findings{}, named: routeNames{o.StreamingRoutes, map[string]bool{}}}
	c.model, err = parseModel(o.TapAddress)
	if err != nil {
		return nil, err
	}
	checked := c.checkListeners(in)
	if !checked {
		checked = c.checkFragments(in)
	}
	if !checked {
		return nil, File{Name: joinParts(", ", in.files...)}.wrap(in.whyNothing())
	}
	for _, text := range in.unreadable {
		c.trap("unreadable", text.at, "This looks like Envoy's configuration, but "+text.cause.Error()+".").
			advise("correct it, or check the rendered file")
	}
	if err := c.named.verify(); err != nil {
		return nil, err
	}
	return newReport(in, c.settle(ignores)), nil
}

// checkListeners checks each configuration that has HTTP listeners of its own, and reports whether there was one.
func (c checker) checkListeners(in *input) bool {
	var idle []chain
	checked := false
	for _, own := range in.configs {
		c.config = own
		chains := c.chains()
		switch {
		case slices.ContainsFunc(chains, chain.hasTap):
			c.checkInstalled(chains)
		case c.isBootstrap && c.lds.present():
			continue // Beside listeners from xDS, the static ones serve only health checks and statistics.
		case slices.ContainsFunc(chains, chain.mayStream):
			c.adviseInstall(chains)
		default:
			idle = append(idle, chains...)
			continue
		}
		checked = true
	}
	if !checked && len(idle) > 0 {
		c.trap("no-tap", idle[0].manager.at("http_filters"), "No filter calls ssetap, and no route seems to stream.").
			advise("name the routes that do with --streaming-route")
	}
	return checked || len(idle) > 0
}

func (c checker) chains() []chain {
	var chains []chain
	for _, manager := range c.managers {
		ch := c.newChain(manager)
		c.named.apply(ch.routes)
		chains = append(chains, ch)
	}
	markStreaming(chains)
	return chains
}

func (c checker) checkInstalled(chains []chain) {
	for _, ch := range chains {
		if ch.hasTap() {
			c.checkTaps(ch)
			c.checkLogs(ch)
			c.checkStreams(ch)
		} else if ch.mayStream() {
			c.checkUnobserved(ch)
		}
	}
}

// adviseInstall says what to add to a configuration with no tap, and what else will matter once it is there.
func (c checker) adviseInstall(chains []chain) {
	chains = slices.DeleteFunc(chains, func(ch chain) bool { return !ch.mayStream() })
	for _, ch := range chains {
		c.trap("no-tap", ch.manager.at("http_filters"),
			"No filter calls ssetap. Each listener that serves streams needs one.").prepend(c.model.filter)
	}
	c.adviseCluster(chains[0].manager)
	for _, ch := range chains {
		c.checkLogs(ch)
		c.checkStreams(ch)
		c.offerBothSides(ch)
	}
}

// adviseCluster checks the cluster that the shipped filter calls, or says where to add it.
func (c checker) adviseCluster(near node) {
	const why = "No cluster leads to ssetap. Change the address if the tap runs elsewhere."
	name := modelAt(c.model.tapCluster, "name").Value
	cluster := c.find(kindCluster, name)
	list, known := c.allClusters()
	switch {
	case cluster.present():
		c.checkTapCluster(cluster)
	case known:
		c.trap("no-tap-cluster", list, why).append(c.model.tapClusterFor(list, name))
	case c.isBootstrap:
		c.trap("no-tap-cluster", c.clusterList, why).append(c.model.tapCluster)
	default:
		c.note("not-checked", near, "The input has no clusters, so they were not checked. The tap needs one.").
			advise("add this to Envoy's clusters:\n" + listItem(c.model.tapCluster))
	}
}

// checkStreams looks at what Envoy does to the streams of a listener, on the routes where the tap runs or will.
func (c checker) checkStreams(ch chain) {
	if !ch.table.present() || ch.hasUnreadRoutes() {
		c.note("not-checked", ch.manager, "Not all of this listener's routes could be read, so some were not checked.").
			advise("see that each route which streams has timeout: 0s; for routes from RDS, " + useDump)
	}
	if !ch.table.present() {
		ch.routes = []route{{streams: true}} // The manager's timers and filters apply to whichever routes stream.
	}
	for _, r := range ch.routes {
		if ch.hasTap() && ch.table.present() && !ch.observes(r) {
			continue
		}
		c.checkRoute(ch, r)
	}
}

// checkUnobserved checks a listener that lacks the tap while another has it. That suggests that it carries no streams,
// so only the routes that clearly do are checked.
func (c checker) checkUnobserved(ch chain) {
	c.note("listener-without-tap", ch.manager.at("http_filters"),
		"This listener may serve streams, and does not call ssetap.").prepend(c.model.filter)
	for _, r := range ch.routes {
		if r.likelihood == certain {
			c.checkRoute(ch, r)
		}
	}
}

func (c checker) checkRoute(ch chain, r route) {
	r.hasSockets = ch.allowsSocketsOn(r)
	if r.streams || r.likelihood == possible || r.takesCalls() {
		c.checkTimers(r, ch.manager)
	}
	if r.streams && r.hasSockets || r.takesCalls() {
		c.checkSocketFilters(ch, r)
	}
	if r.streams {
		c.checkBuffering(ch, r)
		c.checkBackendBreakers(r)
		c.checkProcessorBreakers(ch, r)
	}
}

// checkFragments checks routes and clusters that came without their listeners, and reports whether there were any.
func (c checker) checkFragments(in *input) bool {
	checked := false
	for _, own := range in.configs {
		c.config = own
		hasClusters := c.clusterList.source != nil
		if c.isBootstrap || c.hasListeners || !hasClusters && len(c.routeTables) == 0 {
			continue
		}
		checked = true
		c.note("not-checked", c.root, "The input has no listener, so the filters were not checked.").
			advise("name the file that has the listeners too, or " + useDump)
		for _, table := range c.routeTables {
			ch := chain{table: table, routes: c.readRoutes(table, "")}
			c.named.apply(ch.routes)
			markStreaming([]chain{ch})
			c.checkStreams(ch)
		}
		if hasClusters {
			c.checkLoneClusters()
		}
	}
	return checked
}

func (c checker) checkLoneClusters() {
	byName := func(a, b Resource) int { return cmp.Compare(a.Name, b.Name) }
	found := false
	for _, key := range slices.SortedFunc(maps.Keys(c.resources), byName) {
		if key.Kind == kindCluster && leadsToTap(c.resources[key]) {
			found = true
			c.checkTapCluster(c.resources[key])
		}
	}
	if !found {
		c.adviseCluster(c.root)
	}
}
