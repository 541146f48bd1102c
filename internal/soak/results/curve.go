package results

import (
	"math"
	"slices"

	"github.com/ssetap/ssetap/internal/summary"
)

// Sample returns the distribution as far as the Percentiles tell it. It is empty without them.
func (f Figure) Sample() summary.Sample {
	if len(f.Percentiles) == 0 {
		return curve{}
	}
	c := curve{count: f.Count, points: f.Percentiles}
	if f.Max != nil {
		c.points = append(slices.Clip(c.points), [2]float64{100, *f.Max})
	}
	return c
}

// curve is a distribution of which some percentiles are known.
type curve struct {
	count  int
	points [][2]float64 // Percentile and value.
}

func (c curve) Count() int { return c.count }

// Quantile interpolates between the known percentiles.
func (c curve) Quantile(share float64) float64 {
	if c.count == 0 {
		return 0
	}
	percentile := trim(100 * share)
	i := slices.IndexFunc(c.points, func(p [2]float64) bool { return p[0] >= percentile })
	switch i {
	case -1:
		return c.points[len(c.points)-1][1]
	case 0:
		return c.points[0][1]
	}
	low, high := c.points[i-1], c.points[i]
	return high[1] - (high[1]-low[1])*(high[0]-percentile)/(high[0]-low[0])
}

// Above takes a limit to lie halfway between the known percentiles around it.
func (c curve) Above(limit float64) int {
	i := slices.IndexFunc(c.points, func(p [2]float64) bool { return p[1] > limit })
	switch i {
	case -1:
		return 0
	case 0:
		return c.count
	}
	below := (c.points[i-1][0] + c.points[i][0]) / 200
	return max(1, int(math.Round((1-below)*float64(c.count))))
}
