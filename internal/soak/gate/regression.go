package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/baseline"
	"github.com/ssetap/ssetap/internal/soak/results"
)

// The gate that a baseline implies, and its limit unless another is given.
const (
	regression        = "regression"
	defaultRegression = "10%"
)

// RegressionIndex returns where a soak's gates have the verdict on its baseline, or -1.
func RegressionIndex(s *results.Summary) int {
	return slices.IndexFunc(s.Gates, func(v results.Verdict) bool {
		return strings.HasPrefix(v.Gate, regression+" <= ")
	})
}

// Rejudge makes the verdict of stored results one about this baseline, whichever they ran with. It returns the limit
// on regression, which is their own if they had one.
func Rejudge(s, earlier *results.Summary) (limit float64, err error) {
	text := defaultRegression
	if i := RegressionIndex(s); i >= 0 {
		text = strings.TrimPrefix(s.Gates[i].Gate, regression+" <= ")
		s.Gates = slices.Delete(s.Gates, i, i+1)
	}
	g, err := parse(regression+"="+text, false)
	if err != nil {
		return 0, fmt.Errorf("the stored limit on regression: %w", err)
	}
	s.Gates = append(s.Gates, g.Judge(s, earlier))
	s.Conclude()
	return g.limit, nil
}

// readRegression returns the largest worsening of any measure beyond the spread of the baseline's rounds.
func readRegression(s subject) reading {
	var r reading
	if s.baseline == nil {
		return r
	}
	if r.remark = baseline.Incomparable(s.Plan, s.baseline); r.remark != "" {
		return r
	}
	var missing string
	for _, c := range baseline.Compare(s.Summary, s.baseline) {
		switch {
		case !c.Gated:
		case c.Undecided != "":
			missing = cmp.Or(missing, c.Name+" "+c.Undecided)
		case c.Worsening > r.share:
			r.share = c.Worsening
			r.remark = fmt.Sprintf("%s went from %s to %s", c.Name, c.Before, c.After)
		}
		r.measured = r.measured || c.Gated && c.Undecided == ""
	}
	missing = cmp.Or(baseline.TooFew(s.Summary, s.baseline), missing)
	r.doubt = missing
	if missing != "" && r.remark != "" { // The remark explains the value, and often why the other is missing.
		r.doubt = r.remark + ", and " + missing
	}
	if s.Overall.Client == nil {
		r.doubt = cmp.Or(s.Overall.TapShortfall(), r.doubt)
	}
	return r
}
