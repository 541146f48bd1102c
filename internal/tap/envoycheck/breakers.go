package envoycheck

import (
	"math"
	"slices"
	"strconv"
)

const defaultBreaker = 1024

func (c checker) checkTapBreakers(cluster node) {
	const id = "tap-breakers"
	const why = "Each open request holds a slot in the tap's cluster. " +
		"Past the limit, 1,024 by default, requests go unobserved."
	for _, limit := range c.breakerLimits(id, why, cluster, "max_requests", "max_pending_requests") {
		if limit.number(defaultBreaker) <= defaultBreaker {
			c.trap(id, limit, why).setAsShipped()
		}
	}
}

func (c checker) checkBackendBreakers(r route) {
	const id = "backend-breakers"
	const why = "Each open stream holds a slot in the backend's cluster. " +
		"Past the default of 1,024, Envoy queues it or answers 503."
	for _, name := range r.clusters() {
		cluster := c.find(kindCluster, name).like(c.model.backendCluster)
		if !cluster.present() {
			c.noteClusterFromCDS(r)
			continue
		}
		limits := c.breakerLimits(id, why, cluster, "max_connections", "max_requests", "max_pending_requests")
		c.checkOthersLimits(id, why, limits)
	}
}

// checkProcessorBreakers looks at the clusters of the other ext_proc filters that run on a route.
func (c checker) checkProcessorBreakers(ch chain, r route) {
	const id = "processor-breakers"
	const why = "Each open stream holds a slot in this processor's cluster. " +
		"Past the default of 1,024, requests fail or go by without the processor."
	for _, f := range ch.filters {
		perRoute, runs := f.on(r)
		service := firstPresent(perRoute.at("overrides", "grpc_service"), f.settings.at("grpc_service"))
		cluster := c.find(kindCluster, service.at("envoy_grpc", "cluster_name").text()).like(c.model.tapCluster)
		if runs && f.isOtherProcessor() && cluster.present() {
			c.checkOthersLimits(id, why, c.breakerLimits(id, why, cluster, "max_requests", "max_pending_requests"))
		}
	}
}

// checkOthersLimits judges the limits of a server that is not the tap. One that the operator set may protect that
// server, so it is never raised, and those left at their default are raised no further than to it.
func (c checker) checkOthersLimits(id, why string, limits []node) {
	lowest := math.Inf(1)
	for _, limit := range limits {
		if limit.present() {
			lowest = min(lowest, limit.number(0))
		}
	}
	for _, limit := range limits {
		switch {
		case limit.isPlaceholder():
			c.note(id, limit, "").markUnchecked()
		case limit.present() && limit.number(0) <= defaultBreaker:
			c.note(id, limit, "This caps the cluster's open streams, which may be meant to protect its servers.").
				advise("none if it is meant; otherwise raise it, and the limits beside it")
		case limit.present() || lowest <= defaultBreaker:
		case slices.ContainsFunc(limits, node.present):
			c.trap(id, limit, why).set(strconv.FormatFloat(lowest, 'f', 0, 64))
		default:
			c.trap(id, limit, why).setAsShipped()
		}
	}
}

// noteClusterFromCDS says that a route's cluster was not checked, if a bootstrap leaves it to a CDS source that the
// input lacks. Inputs of other kinds get a note on all their missing clusters at once.
func (c checker) noteClusterFromCDS(r route) {
	_, known := c.allClusters()
	if c.usesCDS && !known {
		c.note("not-checked", r.node, "This route's cluster comes from CDS and is not in the input, "+
			"so its limits were not checked.").advise("check with the file that has it too, or " + useDump)
	}
}

// breakerLimits returns the named limits of the default priority. If that has no thresholds, it reports the trap.
func (c checker) breakerLimits(id, why string, cluster node, names ...string) []node {
	thresholds := cluster.at("circuit_breakers", "thresholds")
	for _, threshold := range thresholds.items() {
		if !threshold.at("priority").is("HIGH", "1") {
			var limits []node
			for _, name := range names {
				limits = append(limits, threshold.at(name))
			}
			return limits
		}
	}
	if thresholds.present() {
		c.trap(id, thresholds, why).append(firstItem(thresholds.model))
	} else {
		c.trap(id, thresholds, why).setAsShipped()
	}
	return nil
}
