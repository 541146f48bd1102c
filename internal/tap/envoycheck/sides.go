package envoycheck

import "slices"

const sideKey = "x-ssetap-side"

// side returns the value of the gRPC metadata by which the tap tells its filters apart.
func (f filter) side() node {
	for _, header := range f.settings.at("grpc_service", "initial_metadata").items() {
		if header.at("key").is(sideKey) {
			return header.at("value")
		}
	}
	return node{}
}

func (f filter) isBackendSide() bool { return f.isTap && f.side().text() == "backend" }
func (f filter) isClientSide() bool  { return f.isTap && !f.isBackendSide() }

// checkSides looks at where the tap's filters stand: one first for the client's side, and at most one more,
// last before Envoy's router, for the backend's.
func (c checker) checkSides(ch chain) {
	first := slices.IndexFunc(ch.filters, filter.isClientSide)
	if first < 0 {
		c.trap("backend-side-incomplete", ch.manager.at("http_filters"), "Only the backend's side is watched, "+
			"and that stays out of the main series and the alerts.").prepend(calling(c.model.filter, ch.tapCluster()))
	} else if slices.ContainsFunc(ch.filters[:first], filter.isOtherProcessor) {
		c.note("tap-not-first", ch.filters[first].entry, "Another processor comes first, so the tap's times leave "+
			"it out, and the tap sees the response before that processor has changed it.").
			move("to the top of http_filters", 0)
	}
	for _, tap := range ch.filters {
		if tap.isTap {
			c.checkRepeat(ch, tap)
		}
		if tap.isBackendSide() {
			c.checkBackendSidePlace(ch, tap)
		}
	}
	c.offerBothSides(ch)
}

// checkRepeat looks for an earlier filter that shows the tap the same side of the same requests.
func (c checker) checkRepeat(ch chain, tap filter) {
	repeats := slices.ContainsFunc(ch.filters[:tap.index], func(earlier filter) bool {
		both := func(r route) bool { return earlier.runsOn(r) && tap.runsOn(r) }
		return earlier.isTap && earlier.isBackendSide() == tap.isBackendSide() &&
			(both(route{}) || slices.ContainsFunc(ch.routes, both))
	})
	const why = "Two filters show the tap the same side of a request, so every stream counts twice."
	metadata := tap.settings.like(modelAt(c.model.backendFilter, "typed_config")).at("grpc_service", "initial_metadata")
	switch {
	case !repeats:
	case slices.ContainsFunc(ch.filters, filter.isBackendSide):
		c.trap("tap-twice", tap.entry, why).advise("remove this filter")
	case tap.side().present():
		c.trap("tap-twice", tap.side(), why).set("backend")
	default:
		c.trap("tap-twice", metadata, why+" This marks the second as the backend's side.").
			append(firstItem(metadata.model))
	}
}

func (c checker) checkBackendSidePlace(ch chain, tap filter) {
	router := len(ch.filters) - 1
	if tap.index >= router-1 {
		return
	}
	level := note
	if slices.ContainsFunc(ch.filters[tap.index+1:router], filter.isProcessor) {
		level = trap
	}
	c.add(level, "backend-side-misplaced", tap.entry, "Other filters stand between this one and Envoy's router, "+
		"so their delay and their changes are blamed on the backend.").move("to just before the last filter", router)
}

// offerBothSides shows the second filter where another processor may delay, damage or repair streams.
func (c checker) offerBothSides(ch chain) {
	mayAlter := func(f filter) bool { return f.isOtherProcessor() && !f.isObserving() }
	if !slices.ContainsFunc(ch.filters, mayAlter) || slices.ContainsFunc(ch.filters, filter.isBackendSide) {
		return
	}
	c.note("both-sides", ch.manager.at("http_filters"), "Another processor can delay a stream, damage it or hide "+
		"the backend's faults. A second ssetap filter shows the delay, and on which side damage began.").
		insert("just before the last item", len(ch.filters)-1, calling(c.model.backendFilter, ch.tapCluster()))
}
