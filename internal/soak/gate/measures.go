package gate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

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
	share    float64 // The value against the answers, or for a growth against the first round.
	doubt    string  // Why the value cannot pass, whatever it is.
	remark   string
	text     string // If set, it is shown in place of the value.
}

// named holds every measure that is not a statistic of a figure.
var named = map[string]measure{
	"requests":                 {parse: number(results.Whole), read: traffic(readRequests)},
	"success_rate":             {parse: rate, read: traffic(readSuccessRate)},
	"throughput":               {parse: number(results.Tenths), read: traffic(readThroughput)},
	"output_tokens_per_second": {parse: number(results.Tenths), read: traffic(results.Measures.TokenRate)},
	"slo_met":                  {parse: rate, read: traffic(results.Measures.SLOMet), needs: []need{needsSLO}},

	"malformed": {parse: countOrPercentage, read: readMalformed, needs: []need{needsStreams}},
	"defects":   {parse: countOrPercentage, read: readDefects},
	"bursts":    {parse: countOrPercentage, read: readBursts, needs: []need{needsStreams}},
	"stalls":    {parse: countOrPercentage, read: readStalls, needs: []need{needsStreams, needsTap}},

	"scrape_errors": {
		parse: number(results.Whole), read: readScrapeErrors, needs: []need{needsScrapes}, wholeSoak: true,
	},
	regression: {parse: increase, read: readRegression, needs: []need{needsBaseline}, wholeSoak: true},
	"capacity": {parse: number(plain), read: readCapacity, needs: []need{needsRamp}, wholeSoak: true},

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

// amongAnswers reads a count of flaws. Finding none proves nothing unless there were answers that could have had
// one, and a percentage is of those alone, or failed requests would dilute it.
func amongAnswers(s subject, flaws, answers int, lack string) reading {
	r := traffic(func(results.Measures) (float64, bool) { return float64(flaws), answers > 0 })(s)
	r.share = r.value / float64(max(answers, 1))
	if !r.measured {
		r.remark = lack
	}
	return r
}

const noStream = "no answer streamed"

func readMalformed(s subject) reading {
	return amongAnswers(s, s.Overall.MalformedFrames(), s.Overall.Own().Streams(), noStream)
}

func readDefects(s subject) reading {
	return amongAnswers(s, s.Overall.DefectsFound(), s.Overall.Own().Answers(), "there was no answer")
}

func readBursts(s subject) reading {
	if s.Overall.Bursts == nil {
		return amongAnswers(s, 0, 0, fmt.Sprintf("no answer had %d output frames", load.BurstFrames))
	}
	return amongAnswers(s, *s.Overall.Bursts, s.Overall.Own().Streams(), noStream)
}

// readStalls can trust a count that takes in other people's streams, since those can only raise it.
func readStalls(s subject) reading {
	m := s.Overall
	r := amongAnswers(s, m.Stalls, min(m.Streams(), m.Own().Streams()), noStream)
	r.doubt = m.TapShortfall()
	if m.TapCoverage.Others > 0 && r.value > 0 {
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
	return reading{measured: s.Ramp.Capacity+s.Ramp.MissedAt > 0, value: s.Ramp.Capacity, text: s.Ramp.String()}
}

func figure(kind results.Kind, statistic string) measure {
	m := measure{parse: duration}
	if kind.Ratio {
		m.parse = number(kind.Format)
	}
	if kind.Name != "duration" {
		m.needs = append(m.needs, needsStreams)
	}
	if strings.Contains(kind.Name, "audio") {
		m.needs = append(m.needs, needsSound)
	}
	if kind.TapOnly {
		m.needs = append(m.needs, needsTap)
	}
	m.read = func(s subject) reading {
		r := reading{doubt: doubtFigure(s.Overall, kind)}
		r.value, r.measured = s.Overall.Figure(kind.Name).Value(statistic)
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
		return fmt.Sprintf("only ssetap measures it, and it also counted %d answers of others", m.TapCoverage.Others)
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
		switch {
		case restarts > 0:
			r.doubt = fmt.Sprint(of, " restarted, which gives back whatever it had leaked")
		case s.Overall.Own().Answers() == 0:
			r.doubt = "there was no answer, on which it could have leaked"
		}
		return r
	}
	return measure{parse: parse, read: read, needs: []need{scraped, needsOneLoad, needsRounds}, wholeSoak: true}
}
