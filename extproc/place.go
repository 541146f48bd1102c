package extproc

import (
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/internal/telemetry/label"
)

// The attributes that say where a request went. The access log has their values too.
const (
	routeAttribute    = "xds.route_name"
	clusterAttribute  = "xds.cluster_name"
	upstreamAttribute = "upstream.address"
)

// place is what Envoy has told of where a request went, and how.
type place struct {
	route, cluster, upstream string
	// values are those of the Server's sources, in their order, and empty until known.
	values []string
	// reason is Envoy's name for where the response came from, if it sent the attribute for that.
	reason    string
	startedAt time.Time
	// attempts is how often Envoy tried, or 0 if it has not said. Tried holds those that the access log has told of.
	attempts int
	tried    []attempt
}

// setAttributes takes the attributes for which lookUp has a value.
func (p *place) setAttributes(sources []Label, lookUp func(name string) string) {
	set := func(to *string, name string) {
		if text := lookUp(name); text != "" {
			*to = labelValue(text)
		}
	}
	set(&p.route, routeAttribute)
	set(&p.cluster, clusterAttribute)
	set(&p.upstream, upstreamAttribute)
	for i, l := range sources {
		if l.source.Source == label.Attribute {
			set(&p.values[i], l.source.Key)
		}
	}
}

func (p *place) setHeader(sources []Label, direction label.Source, name, value string) {
	for i, l := range sources {
		if l.source.Source == direction && l.source.Key == name {
			p.values[i] = labelValue(value)
		}
	}
}

// labelValue drops a query, since a header or an attribute may hold a URL.
func labelValue(text string) string {
	text, _, _ = strings.Cut(text, "?")
	return strings.Clone(measure.Clean(text))
}

// Place tells the exchange what is known by now.
func (c *call) Place() exchange.Place {
	s, p, t := c.server, &c.place, &c.timeline
	labels := len(s.config.Labels)
	place := exchange.Place{
		Side: c.side, Route: p.route, Cluster: p.cluster, Upstream: p.upstream,
		Labels: byName(s.config.Labels, p.values), Fields: byName(s.config.Fields, p.values[labels:]),
		LabelValues: slices.Clone(p.values[:labels]),
		StartedAt:   p.startedAt, Start: t.startKind(), EnvoyClock: t.stamped,
		Retries: c.retries(),
	}
	if t.stamped {
		place.StartedAt = time.UnixMicro(t.arrived).UTC()
	}
	if pause := s.clock.LongestPause(t.start.At); pause > 0 {
		place.TapPause = new(figure.Seconds(pause))
	}
	if c.entry.known {
		place.EntryDelay = new(figure.Seconds(c.entry.delay))
	}
	if c.entry.known && c.name.backend {
		c.addGatewayDelay(&place)
	}
	return place
}

// addGatewayDelay takes the client side's entry delay off the backend side's. The difference of the two machines'
// clocks is in both, and so drops out.
func (c *call) addGatewayDelay(place *exchange.Place) {
	client := c.server.calls.clientEntry(c.name.key)
	place.GatewayDelay = new(figure.Seconds(max(0, c.entry.delay-client.delay)))
	if c.entry.blurred || client.blurred {
		place.Uncertain = []string{"gateway_delay_s"}
	}
}

func byName(labels []Label, values []string) map[string]string {
	var named map[string]string
	for i, l := range labels {
		if values[i] == "" {
			continue
		}
		if named == nil {
			named = map[string]string{}
		}
		named[l.Name] = values[i]
	}
	return named
}
