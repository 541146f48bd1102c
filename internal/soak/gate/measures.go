package gate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/baseline"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// measure is something that a gate can bound.
type measure struct {
	parse     parser
	read      func(subject) reading
	needs     []need
	wholeSoak bool // A single step of a ramp does not have it.
}

// subject is what a gate judges.
type subject struct {
	*results.Summary
	baseline *results.Summary
}

// reading is a measure's value in one soak.
type reading struct {
	measured bool
	value    float64
	share    float64 // The value against the requests, or for a growth against the first round.
	doubt    string  // Why the value cannot pass, whatever it is.
	remark   string
}

// named holds every measure that is not a statistic of a figure.
var named = map[string]measure{
	"requests":                 {parse: number(results.Whole), read: traffic(readRequests)},
	"success_rate":             {parse: rate, read: traffic(readSuccessRate)},
	"throughput":               {parse: number(results.Tenths), read: traffic(readThroughput)},
	"output_tokens_per_second": {parse: number(results.Tenths), read: traffic(readTokens), needs: []need{needsStreams}},
	"slo_met":                  {parse: rate, read: traffic(results.Measures.SLOMet), needs: []need{needsSLO}},

	"malformed": {parse: countOrPercentage, read: traffic(readMalformed)},
	"defects":   {parse: countOrPercentage, read: traffic(readDefects), needs: []need{needsStreams}},
	"bursts":    {parse: countOrPercentage, read: readBursts, needs: []need{needsStreams}},
	"stalls":    {parse: countOrPercentage, read: readStalls, needs: []need{needsTap}},

	"scrape_errors": {
		parse: number(results.Whole), read: readScrapeErrors, needs: []need{needsScrapes}, wholeSoak: true,
	},
	"regression": {parse: increase, read: readRegression, needs: []need{needsBaseline}, wholeSoak: true},
	"capacity":   {parse: number(plain), read: readCapacity, needs: []need{needsRamp}, wholeSoak: true},

	"rss_growth":               growth(results.Tap, needsTap, sizeOrIncrease, rssGrowth),
	"heap_growth":              growth(results.Tap, needsTap, sizeOrIncrease, heapGrowth),
	"goroutine_growth":         growth(results.Tap, needsTap, countOrPercentage, goroutineGrowth),
	"gateway_rss_growth":       growth(results.Gateway, needsGateway, sizeOrIncrease, rssGrowth),
	"gateway_heap_growth":      growth(results.Gateway, needsGateway, sizeOrIncrease, heapGrowth),
	"gateway_goroutine_growth": growth(results.Gateway, needsGateway, countOrPercentage, goroutineGrowth),
}

// moreIsBetter names the measures on which --max is most likely a slip for --min.
var moreIsBetter = []string{"success_rate", "throughput", "output_tokens_per_second", "slo_met", "capacity"}

func plain(n float64) string { return fmt.Sprint(n) }

func find(name string) (measure, error) {
	if m, known := named[name]; known {
		return m, nil
	}
	var figures []string
	for _, kind := range results.Kinds() {
		figures = append(figures, kind.Name)
		statistic, found := strings.CutPrefix(name, kind.Name+"_")
		if found && slices.Contains(results.Statistics(), statistic) {
			return figure(kind, statistic), nil
		}
	}
	return measure{}, fmt.Errorf("no such gate; there are %s, and FIGURE_%s for the figures %s",
		strings.Join(slices.Sorted(maps.Keys(named)), ", "), strings.Join(results.Statistics(), ", _"),
		strings.Join(figures, ", "))
}

// traffic reads something that the client counts in a run, and ssetap in a watch.
func traffic(read func(results.Measures) (float64, bool)) func(subject) reading {
	return func(s subject) reading {
		m := s.Overall
		var r reading
		r.value, r.measured = read(m)
		r.share = r.value / float64(max(m.TotalRequests+m.HungUp, 1))
		if m.Client == nil {
			r.doubt = m.TapShortfall()
		}
		return r
	}
}

func readRequests(m results.Measures) (float64, bool) { return float64(m.TotalRequests), true }

func readSuccessRate(m results.Measures) (float64, bool) {
	return float64(m.Successful) / float64(max(m.TotalRequests, 1)), m.TotalRequests > 0
}

func readThroughput(m results.Measures) (float64, bool) {
	return m.SuccessesPerSecond(), m.TotalRequests > 0
}

func readTokens(m results.Measures) (float64, bool) {
	if m.TokensPerSecond == nil {
		return 0, false
	}
	return *m.TokensPerSecond, true
}

// anyAnswer reports whether there was an answer in which damage could have been found.
func anyAnswer(m results.Measures) bool { return m.Successful+m.Own().Streams() > 0 }

func readMalformed(m results.Measures) (float64, bool) {
	return float64(m.MalformedFrames()), anyAnswer(m)
}

func readDefects(m results.Measures) (float64, bool) {
	return float64(m.DefectsFound()), anyAnswer(m) && m.Own().Defects != nil
}

func readBursts(s subject) reading {
	switch {
	case s.Overall.Bursts != nil:
		return traffic(func(m results.Measures) (float64, bool) { return float64(*m.Bursts), anyAnswer(m) })(s)
	case s.Overall.Client != nil:
		return reading{remark: fmt.Sprintf("no answer had %d output frames", load.BurstFrames)}
	}
	return reading{remark: "this ssetap does not count them"}
}

// readStalls can trust a count that takes in other people's streams, since those can only raise it.
func readStalls(s subject) reading {
	r := traffic(func(m results.Measures) (float64, bool) { return float64(m.Stalls), len(m.Outcomes) > 0 })(s)
	r.doubt = s.Overall.TapShortfall()
	if s.Overall.TapCoverage.Others > 0 && r.value > 0 {
		r.remark = "ssetap also counts other traffic, which inter_frame_max leaves out"
	}
	return r
}

func readScrapeErrors(s subject) reading {
	return reading{measured: true, value: float64(s.ScrapeErrors)}
}

func readCapacity(s subject) reading {
	if s.Ramp == nil {
		return reading{}
	}
	return reading{measured: true, value: s.Ramp.Capacity}
}

func figure(kind results.Kind, statistic string) measure {
	m := measure{parse: duration}
	if kind.Ratio {
		m.parse = number(kind.Format)
	}
	if kind.Name != "duration" {
		m.needs = append(m.needs, needsStreams)
	}
	if kind.TapOnly {
		m.needs = append(m.needs, needsTap)
	}
	m.read = func(s subject) reading {
		f, _ := s.Overall.Figure(kind.Name)
		r := reading{doubt: doubtFigure(s.Overall, kind)}
		r.value, r.measured = f.Value(statistic)
		return r
	}
	return m
}

// doubtFigure says why a figure does not describe the measured requests, or returns "".
func doubtFigure(m results.Measures, kind results.Kind) string {
	requests := m.TotalRequests + m.HungUp
	negligible := int(results.Negligible * float64(requests))
	fromTap := m.Client == nil || kind.TapOnly
	switch {
	case fromTap && m.TapShortfall() != "":
		return m.TapShortfall()
	case fromTap && m.TapCoverage.Others > negligible:
		return fmt.Sprintf("only ssetap measures it, and it also counted %d streams of others", m.TapCoverage.Others)
	case kind.Name == results.PerToken && m.WithoutUsage > negligible:
		return fmt.Sprintf("%d of %d answers reported no usage, and so gave no sample", m.WithoutUsage, requests)
	case m.Unsampled(kind) > negligible:
		return fmt.Sprintf("%d of %d requests went wrong and gave no sample", m.Unsampled(kind), requests)
	}
	return ""
}

func rssGrowth(g *results.Growth) (amount, share float64)  { return g.RSS, g.RSSShare }
func heapGrowth(g *results.Growth) (amount, share float64) { return g.Heap, g.HeapShare }
func goroutineGrowth(g *results.Growth) (amount, share float64) {
	return g.Goroutines, g.GoroutineShare
}

func growth(of results.Process, scraped need, parse parser, pick func(*results.Growth) (float64, float64)) measure {
	read := func(s subject) reading {
		var r reading
		g, restarts := of.Growth(s.Summary)
		if g != nil {
			r.measured = true
			r.value, r.share = pick(g)
		}
		if restarts > 0 {
			r.doubt = fmt.Sprint(of, " restarted, which gives back whatever it had leaked")
		}
		return r
	}
	return measure{parse: parse, read: read, needs: []need{scraped, needsOneLoad, needsRounds}, wholeSoak: true}
}

// readRegression returns the largest worsening of any measure beyond the spread of the baseline's rounds.
func readRegression(s subject) reading {
	var r reading
	if s.baseline == nil {
		return r
	}
	var missing string
	for _, c := range baseline.Compare(s.Summary, s.baseline) {
		switch {
		case !c.Gated:
		case c.Missing:
			missing = cmp.Or(missing, c.Name+" is in the baseline, but was not measured here")
		case c.Worsening > r.share:
			r.share = c.Worsening
			r.remark = fmt.Sprintf("%s went from %s to %s", c.Name, c.Format(c.Before), c.Format(c.After))
		}
		r.measured = r.measured || c.Gated && !c.Missing
	}
	r.doubt = missing
	if missing != "" && r.remark != "" { // The remark explains the value, and often why the other is missing.
		r.doubt = r.remark + ", and " + missing
	}
	if s.Overall.Client == nil {
		r.doubt = cmp.Or(s.Overall.TapShortfall(), r.doubt)
	}
	return r
}
