// Package envoycheck finds the settings in an Envoy configuration that let ssetap harm traffic or
// measure wrongly. It reads the file as a plain tree, so that the tap need not link Envoy's whole API.
package envoycheck

import (
	"io"
	"slices"
)

type checker struct {
	*config
	*report
	model model
}

// Check writes its findings on input to out and counts the traps. Fixes are quoted from the shipped bootstrap.
func Check(input []byte, shipped string, out io.Writer) (traps int, err error) {
	c := checker{report: newReport()}
	if c.model, err = parseModel(shipped); err != nil {
		return 0, err
	}
	if c.config, err = load(input); err != nil {
		return 0, err
	}
	if slices.ContainsFunc(c.managers, c.hasTap) {
		for _, m := range c.managers {
			c.checkManager(m)
		}
	} else {
		c.adviseInstall()
	}
	text, traps := c.print()
	if c.isDump && traps > 0 {
		text += "This is a config dump, so make the changes in its source. docs/gateways.md covers Envoy Gateway and Istio.\n"
	}
	_, err = io.WriteString(out, text)
	return traps, err
}

func (c checker) checkManager(m manager) {
	processors := c.processors(m)
	for i, p := range processors {
		if !p.isTap {
			continue
		}
		p.settings = p.settings.like(modelAt(c.model.filter, "typed_config"))
		c.checkFilter(p.settings)
		c.checkNeighbours(p, processors[:i], processors[i+1:])
		c.checkAccessLog(m)
		c.checkRoutes(m, p)
	}
}

// adviseInstall says what to add to a file with no tap, and what else will matter once it is there.
func (c checker) adviseInstall() {
	// Beside listeners from a control plane, the static ones serve only health checks and statistics.
	anyDynamic := slices.ContainsFunc(c.managers, func(m manager) bool { return m.dynamic })
	managers := slices.DeleteFunc(slices.Clone(c.managers), func(m manager) bool { return anyDynamic && !m.dynamic })
	for _, m := range managers {
		c.insert(trap, m.at("http_filters"), "No filter calls ssetap. Each listener that serves streams needs one.", "first", c.model.filter)
	}
	if cluster, found := c.clusters[modelAt(c.model.tapCluster, "name").Value]; found {
		c.checkTapCluster(cluster)
	} else {
		c.insert(trap, c.clusterList, "No cluster leads to ssetap. Change the address if the tap runs elsewhere.", "last", c.model.tapCluster)
	}
	for _, m := range managers {
		c.checkAccessLog(m)
		c.checkRoutes(m, processor{})
	}
}
