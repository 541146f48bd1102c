package envoycheck

import (
	"fmt"
	"regexp"
	"time"

	"github.com/ssetap/ssetap/internal/units"
)

const (
	defaultRouteTimeout = 15 * time.Second
	defaultIdleTimeout  = 5 * time.Minute
	longestCall         = time.Hour // OpenAI ends its sockets after this long.
)

// durationText is a duration as protobuf's JSON writes it.
var durationText = regexp.MustCompile(`^-?[\d.]+s$`)

// timer is a kind of Envoy timer that ends a stream. A value of 0 turns each off.
type timer struct {
	id        string
	effect    string        // It takes the subject, and then the timer's value.
	trapBelow time.Duration // From here on, the value is taken to be chosen with streams in mind.
	noteBelow time.Duration // From here on, there is nothing to say.
	fix       string
	subject   string // What it cuts.
}

// A long answer streams for minutes, and a model may think or queue for more than one with nothing to send.
func lengthTimer(id string) timer {
	return timer{id, "Envoy cuts %s after %s.", 5 * time.Minute, time.Hour, "0s", "a stream"}
}

func silenceTimer(id string) timer {
	return timer{id, "Envoy cuts %s once it is silent for %s.", time.Minute + 1, defaultIdleTimeout, "300s", "a stream"}
}

// cuttingCallsOn marks a timer that also ends a WebSocket, if the route has any.
func (t timer) cuttingCallsOn(r route) timer {
	if r.hasSockets {
		t.subject = "a stream or a WebSocket call"
	}
	return t
}

// checkTimers looks at every timer that can end a stream on the route. Either is absent if the input lacks it.
func (c checker) checkTimers(r route, manager node) {
	action := r.at("route")
	// The timers of a response start once the request has ended, which a WebSocket's never does.
	if action.present() && !r.takesOnlyCalls() {
		c.checkTimer(r, lengthTimer("route-timeout"), action.at("timeout"), defaultRouteTimeout)
	}

	// A route's own value replaces the manager's, even when it is 0.
	idle := firstPresent(action.at("idle_timeout"), manager.at("stream_idle_timeout"))
	c.checkTimer(r, silenceTimer("idle-timeout").cuttingCallsOn(r), idle, 0)
	durations := []node{firstPresent(
		action.at("max_stream_duration", "max_stream_duration"),
		manager.at("common_http_protocol_options", "max_stream_duration"),
	)}
	for _, name := range r.clusters() {
		durations = append(durations, commonOptions(c.find(kindCluster, name)).at("max_stream_duration"))
	}
	length := lengthTimer("max-stream-duration").cuttingCallsOn(r)
	if r.takesCalls() {
		length.trapBelow = longestCall
	}
	for _, duration := range durations {
		c.checkTimer(r, length, duration, 0)
	}
	if r.takesOnlyCalls() {
		return
	}

	// A route's retry policy replaces its virtual host's as a whole.
	retry := firstPresent(action.at("retry_policy"), r.host.at("retry_policy"))
	c.checkTimer(r, silenceTimer("per-try-idle-timeout"), retry.at("per_try_idle_timeout"), 0)
}

func (c checker) checkTimer(r route, t timer, setting node, unset time.Duration) {
	if setting.isPlaceholder() {
		c.note(t.id, setting, "").markUnchecked()
		return
	}
	if setting.text() != "" && !durationText.MatchString(setting.text()) {
		c.trap("unreadable", setting, "Envoy refuses this value, because it reads durations only in seconds.").
			advise("write it as in 0s, 0.5s or 600s")
		return
	}
	limit := setting.duration(unset)
	if limit <= 0 || limit >= t.noteBelow {
		return
	}
	length := units.Seconds(limit.Seconds())
	isSure := r.streams || r.takesCalls()
	switch {
	case isSure && limit < t.trapBelow:
		c.trap(t.id, setting, fmt.Sprintf(t.effect, t.subject, length)).set(t.fix)
	case isSure:
		c.note(t.id, setting, fmt.Sprintf(t.effect, t.subject, length)).set(t.fix)
	case limit < t.trapBelow && setting.owner == r.owner:
		c.note(t.id, setting, fmt.Sprintf(t.effect, t.subject+", if this route has any,", length)).
			advise("set it to " + t.fix + " if so; --streaming-route says which routes do")
	}
}

// firstPresent returns the first node that has a value, or else the last.
func firstPresent(nodes ...node) node {
	for _, n := range nodes {
		if n.present() {
			return n
		}
	}
	return nodes[len(nodes)-1]
}
