// Package gate reads the bounds that a soak must keep, and judges its results by them.
package gate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/units"
)

// Gate is a bound on one measure of a whole soak. A measure that is absent fails its gate.
type Gate struct {
	name, text string
	isMin      bool
	limit      float64
	read       func(*results.Summary) (value float64, measured bool)
	format     func(float64) string
}

// Parse reads the NAME=VALUE of each --max and --min.
func Parse(maxima, minima []string) ([]Gate, error) {
	var gates []Gate
	for i, spec := range slices.Concat(maxima, minima) {
		g, flag := Gate{isMin: i >= len(maxima)}, "--max"
		if g.isMin {
			flag = "--min"
		}
		if err := g.parse(spec); err != nil {
			return nil, fmt.Errorf("%s %s: %w", flag, spec, err)
		}
		gates = append(gates, g)
	}
	return gates, nil
}

func (g *Gate) parse(spec string) (err error) {
	var found bool
	if g.name, g.text, found = strings.Cut(spec, "="); !found {
		return errors.New("a gate is NAME=VALUE, such as first_frame_p99=800ms")
	}
	g.format = func(n float64) string { return fmt.Sprintf("%.0f", n) }
	percent := strings.HasSuffix(g.text, "%")
	switch g.name {
	case "success_rate":
		g.format = units.Percent
		g.read = func(s *results.Summary) (float64, bool) {
			return s.MeasuredRequests.SuccessRate, s.MeasuredRequests.Total > 0
		}
		if g.limit, err = parseShare(g.text); err == nil && (g.limit < 0 || g.limit > 1) {
			err = errors.New("a rate is between 0 and 1, or a percentage such as 99.9%")
		}
		return err
	case "malformed":
		g.read = readMalformed
	case "stalls":
		g.read = func(s *results.Summary) (float64, bool) {
			return float64(s.Overall.Stalls), len(s.Overall.Outcomes) > 0
		}
	case "scrape_errors":
		g.read = func(s *results.Summary) (float64, bool) { return float64(s.ScrapeErrors), true }
	case "rss_growth":
		return g.parseMemory()
	case "goroutine_growth":
		g.read = readGrowth(func(g *results.Growth) float64 { return g.Goroutines })
		if percent {
			g.read, g.format = readGrowth(func(g *results.Growth) float64 { return g.GoroutineShare }), units.Percent
			g.limit, err = parseShare(g.text)
			return err
		}
	default:
		return g.parseFigure()
	}
	g.limit, err = parseNumber(g.text)
	return err
}

func (g *Gate) parseMemory() (err error) {
	if strings.HasSuffix(g.text, "B") {
		size, err := units.ParseSize(g.text)
		g.read, g.format = readGrowth(func(g *results.Growth) float64 { return g.RSS }), units.Bytes
		g.limit = float64(size)
		return err
	}
	g.read, g.format = readGrowth(func(g *results.Growth) float64 { return g.RSSShare }), units.Percent
	// A bare 20 could mean bytes, megabytes or percent, and as a share would let anything pass.
	if g.limit, err = parseShare(g.text); err != nil || g.limit > 1 && !strings.HasSuffix(g.text, "%") {
		return errors.New("give a share up to 1, a percentage or a size, such as 0.1, 10% or 20MiB")
	}
	return nil
}

func (g *Gate) parseFigure() (err error) {
	var names []string
	for _, kind := range results.Kinds() {
		names = append(names, kind.Name)
		statistic, found := strings.CutPrefix(g.name, kind.Name+"_")
		index := slices.Index(results.Statistics(), statistic)
		if !found || index < 0 {
			continue
		}
		g.format = kind.Format
		g.read = func(s *results.Summary) (float64, bool) {
			f, measured := s.Overall.Figures[kind.Name]
			return f.Values()[index], measured
		}
		if kind.Ratio {
			g.limit, err = parseNumber(g.text)
			return err
		}
		d, err := time.ParseDuration(g.text)
		if g.limit = d.Seconds(); err != nil {
			return errors.New("give a time with its unit, such as 800ms")
		}
		return nil
	}
	return fmt.Errorf("no such gate; there are success_rate, malformed, stalls, scrape_errors, rss_growth, goroutine_growth, "+
		"and FIGURE_mean, _p50, _p90 or _p99 for %s", strings.Join(names, ", "))
}

func parseNumber(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%q is not a number", text)
	}
	return n, nil
}

func parseShare(text string) (float64, error) {
	if number, found := strings.CutSuffix(text, "%"); found {
		if _, err := parseNumber(number); err != nil {
			return 0, err
		}
		text = number + "e-2" // Dividing 99.9 by 100 would give a hair more than 0.999.
	}
	return parseNumber(text)
}

// readMalformed believes whichever of the tap and the client saw more, since a restart loses the tap's counts.
func readMalformed(s *results.Summary) (float64, bool) {
	n := results.Sum(s.Overall.Malformed)
	if client := s.Overall.Client; client != nil {
		return float64(max(n, results.Sum(client.Malformed))), len(client.Outcomes) > 0
	}
	return float64(n), len(s.Overall.Outcomes) > 0
}

func readGrowth(pick func(*results.Growth) float64) func(*results.Summary) (float64, bool) {
	return func(s *results.Summary) (float64, bool) {
		if s.Growth == nil {
			return 0, false
		}
		return pick(s.Growth), true
	}
}

// Possible refuses a gate that this plan can never measure, before the soak's time is spent.
func (g Gate) Possible(plan results.Plan) error {
	switch {
	case strings.HasSuffix(g.name, "_growth") && plan.Rounds < 2:
		return fmt.Errorf("the gate %s compares rounds, so it needs --rounds 2 or more", g.name)
	case !plan.Streaming && slices.ContainsFunc(results.Kinds(), func(k results.Kind) bool {
		return k.Name != "duration" && strings.HasPrefix(g.name, k.Name)
	}):
		return fmt.Errorf("the gate %s needs --response-mode streaming", g.name)
	}
	return nil
}

// Judge holds the summary against the gate.
func (g Gate) Judge(s *results.Summary) results.Verdict {
	v := results.Verdict{Gate: g.name + " <= " + g.text, Measured: "not measured"}
	if g.isMin {
		v.Gate = g.name + " >= " + g.text
	}
	if value, measured := g.read(s); measured {
		v.Value, v.Measured = &value, g.format(value)
		v.Passed = g.isMin && value >= g.limit || !g.isMin && value <= g.limit
	}
	return v
}
