package results

import "testing"

func TestGrowthCountsGoroutinesAtRest(t *testing.T) {
	round := func(rss, steady, idle float64) Round {
		return Round{Resources: Resources{SteadyRSS: rss, GoroutinesSteady: steady, GoroutinesIdle: idle}}
	}
	for want, rounds := range map[Growth][]Round{
		{RSS: 50, RSSShare: 0.5, Goroutines: 5, GoroutineShare: 0.25}:  {round(100, 200, 20), round(900, 900, 90), round(150, 300, 25)},
		{RSS: 50, RSSShare: 0.5, Goroutines: 100, GoroutineShare: 0.5}: {round(100, 200, 20), round(150, 300, 0)},
	} {
		if got := Tap.GrowthOver(rounds); got == nil || *got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if got := Tap.GrowthOver([]Round{round(100, 200, 20), {}}); got != nil {
		t.Errorf("a round with no sample gave %+v", got)
	}
}
