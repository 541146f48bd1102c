package envoycheck

// noteLimits says what no setting can fix, at the setting that comes closest.
func (c checker) noteLimits(tap filter) {
	c.note("slow-reader", tap.entry, "A client that reads slowly looks like a stalled replica: "+
		"once its buffers are full, Envoy stops reading the backend, and the tap sees a gap.").
		advise("none; before you blame a replica, see whether its stalls belong to one client")
	c.note("starved-envoy", tap.entry, "An Envoy that is starved of CPU can miss the reply to its own keepalive ping "+
		"and drop a healthy tap. Responses go on unharmed, and the open ones are not measured.").
		advise("none but enough CPU for Envoy; its counter failure_mode_allowed shows when it happens")
	if tap.isObserving() {
		return
	}
	const observe = "none while inline; observability_mode: true avoids it"
	mode := tap.settings.at("observability_mode")
	c.note("inline-last-event", mode, "Inline, Envoy drops the chunk that awaits the tap's reply when the backend "+
		"disconnects, so clients can lose a last error event or [DONE].").advise(observe)
	c.note("inline-bad-request", mode, "Inline, Envoy closes the connection in place of sending "+
		"its own 400, 426 or 431 for a bad request.").advise(observe)
}
