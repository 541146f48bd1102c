package results

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/units"
)

// Negligible is the largest share of the requests that a figure may miss, or that may fail without a mention.
const Negligible = 0.01

// Describe says what load was planned.
func (s *Summary) Describe() string {
	p := s.Plan
	if s.Replay != nil {
		return fmt.Sprintf("A replay of %d requests over %v, at speed %v",
			s.Replay.Planned, p.RoundDuration.Round(time.Second), p.Speed)
	}
	text := fmt.Sprint(p.Rounds, " rounds")
	switch {
	case p.Ramp.Loads != nil:
		text = fmt.Sprint("A ramp in ", p.Rounds, " steps")
	case p.Rounds == 1:
		text = "1 round"
	}
	if p.Requests > 0 {
		text += fmt.Sprintf(" of %d requests", p.Requests)
	} else if p.RoundDuration > 0 {
		text += fmt.Sprint(" of ", p.RoundDuration)
	}
	switch loads := p.Ramp.Loads; {
	case s.Command == "watch":
		text += " of another tool's load"
	case len(loads) > 0:
		text += fmt.Sprintf(", at a %s from %v to %v", p.Ramp.Over, loads[0], loads[len(loads)-1])
	case p.Rate > 0:
		text += fmt.Sprintf(" at %v requests a second", p.Rate)
	default:
		text += fmt.Sprint(" at concurrency ", p.Concurrency)
	}
	if p.Poisson {
		text += ", with Poisson arrivals"
	}
	if p.Workload.Turns > 1 {
		text += fmt.Sprintf(", with %d turns in a socket", p.Workload.Turns)
	}
	if p.Streaming {
		return text + ", " + Streaming
	}
	return text + ", " + Buffered
}

// Conclude sets Passed from the gates and the reconciliation.
func (s *Summary) Conclude() { s.Passed = len(s.Objections()) == 0 }

// Objections lists why the soak failed.
func (s *Summary) Objections() []string {
	reasons := failures(s.Gates)
	if r := s.Reconciliation; r != nil && r.Binding && !r.Exact {
		reasons = append(reasons, "the counts did not reconcile")
	}
	return reasons
}

// Verdict says in one line whether the soak passed, and whatever else must be known before trusting that.
func (s *Summary) Verdict() string {
	reasons := s.Objections()
	var sentences []string
	if s.Interrupted {
		sentences = append(sentences, "Interrupted after "+s.progress())
	}
	switch {
	case len(reasons) > 0:
		sentences = append(sentences, "Failed: "+strings.Join(reasons, "; "))
	case len(s.Gates) > 0 && s.Interrupted:
		sentences = append(sentences, "The gates held on that much")
	case len(s.Gates) > 0:
		sentences = append(sentences, "Passed")
	case s.Interrupted:
		sentences = append(sentences, "No gate was set")
	default:
		sentences = append(sentences, "Finished, with no gate set")
	}
	if s.Ramp != nil {
		sentences = append(sentences, s.rampFinding())
	} else if trouble := s.trouble(); trouble != "" && len(reasons) == 0 {
		sentences = append(sentences, trouble)
	}
	return strings.Join(append(sentences, s.Warnings()...), ". ")
}

// Warnings are said whatever the gates found.
func (s *Summary) Warnings() []string {
	warnings := s.Overall.modelsDown()
	objections := strings.Join(s.Objections(), "")
	for _, warning := range []string{s.Overall.unseen(), s.Replay.incomplete(), s.Replay.fellBehind()} {
		if warning != "" && !strings.Contains(objections, warning) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// Tone is how the verdict should look: good, warning, bad, or "" if nothing was judged and nothing stands out.
func (s *Summary) Tone() string {
	switch {
	case !s.Passed || s.MeasuredRequests.Total > 0 && s.MeasuredRequests.SuccessRate < 0.5 && s.Ramp == nil:
		return "bad"
	case s.Interrupted || s.Ramp == nil && s.trouble() != "" || len(s.Warnings()) > 0:
		return "warning"
	case len(s.Gates) > 0 || s.Ramp != nil:
		return "good"
	}
	return ""
}

// failures describes each gate that failed.
func failures(gates []Verdict) (reasons []string) {
	for _, g := range gates {
		switch {
		case g.Passed:
		case g.Remark != "":
			reasons = append(reasons, fmt.Sprintf("%s (%s: %s)", g.Gate, g.Measured, g.Remark))
		default:
			reasons = append(reasons, fmt.Sprintf("%s (%s)", g.Gate, g.Measured))
		}
	}
	return reasons
}

// trouble tells of failed, buffered or slow requests that no gate has objected to.
func (s *Summary) trouble() string {
	total := s.MeasuredRequests.Total
	failed := total - s.MeasuredRequests.Successful
	met, judged := s.Overall.SLOMet()
	sloGated := slices.ContainsFunc(s.Gates, func(g Verdict) bool { return strings.HasPrefix(g.Gate, "slo_met") })
	switch {
	case total == 0:
		return "No request was measured"
	case failed == total:
		return fmt.Sprintf("All %d requests failed (%s)", total, List(s.Overall.Failures))
	case float64(failed) > Negligible*float64(total):
		return fmt.Sprintf("%d of %d requests failed", failed, total)
	case s.Overall.Bursts != nil && float64(*s.Overall.Bursts) > Negligible*float64(total):
		return fmt.Sprintf("%d of %d answers came all at once", *s.Overall.Bursts, total+s.Overall.HungUp)
	case judged && !sloGated && met < 1-Negligible:
		return fmt.Sprintf("Only %s of the requests met the SLO", units.Percent(met))
	}
	return ""
}

// unseen tells of the requests that a watch could not judge, or returns "".
func (m Measures) unseen() string {
	switch {
	case m.Client != nil:
		return ""
	case m.Answers() > 0 && m.TotalRequests+m.HungUp+Sum(m.States) == 0:
		return "ssetap counted answers, but no model request: it saw only other traffic, or is older than this ssesoak"
	case m.TapShortfall() == "" && float64(m.TapCoverage.Waiting) > Negligible*float64(m.TotalRequests):
		return m.unanswered()
	}
	return m.TapShortfall()
}

func (m Measures) unanswered() string {
	waiting := m.TapCoverage.Waiting
	return fmt.Sprintf("%d of %d requests had no response yet when the watch ended", waiting, waiting+m.TotalRequests)
}

// TapShortfall says how much of the traffic is missing from ssetap's view, or "" if that is negligible.
func (m Measures) TapShortfall() string {
	c, requests := m.TapCoverage, m.TotalRequests+m.HungUp
	if m.Client == nil {
		requests += c.Missed
	}
	missed := float64(c.Missed) / float64(max(requests, 1))
	switch {
	case c.Waiting > requests: // A healthy gateway also has some waiting, but not more than it has ever answered.
		return m.unanswered()
	case missed+c.Blind <= Negligible:
		return ""
	case missed >= c.Blind && c.Missed == c.Unknown:
		return fmt.Sprintf("%d of %d requests are unknown to ssetap", c.Unknown, requests)
	case missed >= c.Blind:
		return fmt.Sprintf("ssetap missed %d of %d requests", c.Missed, requests)
	}
	return fmt.Sprintf("ssetap's counts are lost for %.1f%% of the time", 100*c.Blind)
}

// progress says how much of the planned load was made.
func (s *Summary) progress() string {
	p := s.Plan
	ended := s.MeasuredRequests.Total + s.Overall.HungUp
	switch {
	case s.Replay != nil:
		return fmt.Sprintf("%d of %d planned requests", ended, s.Replay.Planned)
	case p.Requests > 0 && p.Workload.Turns > 1:
		return fmt.Sprintf("%d turns of the %d planned sockets", ended, p.Requests*p.Rounds)
	case p.Requests > 0:
		return fmt.Sprintf("%d of %d planned requests", ended, p.Requests*p.Rounds)
	}
	var ran time.Duration
	for _, r := range s.Rounds {
		ran += min(r.FinishedAt.Sub(r.StartedAt), p.RoundDuration)
	}
	planned := time.Duration(p.Rounds) * p.RoundDuration
	return fmt.Sprintf("%v of the planned %v (%d%%)", ran.Round(time.Second), planned, 100*ran/max(planned, 1))
}
