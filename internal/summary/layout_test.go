package summary

import (
	"math"
	"strings"
	"testing"
)

func TestATableSaysThatItIsCut(t *testing.T) {
	kept, omitted := Cut([]string{"a", "b", "c", "<d>\x1b"}, 1, func(name string) bool { return len(name) > 1 })
	table := Table{Title: "Title", Head: []string{"name", "count"}, Omitted: omitted}
	for _, name := range kept {
		table.Add(Plain, name, "7")
	}
	expect(t, "text", table.Text(), "\nTitle\n  name  count\n  a         7\n  <d>\ufffd      7\n  2 more not shown.\n")
	page, err := table.HTML()
	if err != nil || !strings.Contains(string(page), "2 more not shown.") || !strings.Contains(string(page), "&lt;d&gt;") {
		t.Errorf("%v: %s", err, page)
	}
}

func labels(r ruler) (all []string) {
	for _, value := range r.values {
		all = append(all, r.label(value))
	}
	return all
}

func TestOneLongRequestDoesNotFlattenAPlot(t *testing.T) {
	y := Axis{Scale: Seconds}.fit([]float64{0.2, 0.2, 0.2, 85, 2, 2, 2})
	if step := y.place(2) - y.place(0.2); step < 30 {
		t.Errorf("a tenfold step takes %v%% of the height", step)
	}
	expect(t, "ticks", labels(y), "[100 ms 1 s 10 s 100 s]")
	expect(t, "ticks without it", labels(Axis{Scale: Seconds}.fit([]float64{0.2, 0.3})), "[0 s 100 ms 200 ms 300 ms]")
}

func TestAPlotCopesWithAnyValue(t *testing.T) {
	for scale := Linear; scale <= Tail; scale++ {
		for _, value := range []float64{0, 1e-9, 1, 1e15, math.NaN()} {
			line := Line{Name: "<b>", Points: []Point{{0, 0.5}, {0.5, math.NaN()}, {1, value}}}
			page, err := Plot{X: Axis{Scale: scale}, Y: Axis{Scale: scale}, Lines: []Line{line}}.HTML()
			text := string(page)
			if err != nil || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") || !strings.Contains(text, "&lt;b&gt;") || len(text) > 5000 {
				t.Errorf("scale %d, value %v: %v\n%s", scale, value, err, text)
			}
		}
	}
}

func TestAShareNeverLooksLikeNoneOrAll(t *testing.T) {
	expect(t, "shares", []Share{{0, 0}, {0, 9}, {1, 3}, {1, 10_000}, {1, 1e7}, {9999, 10_000}}, "[- 0% 33.3% 0.01% <0.001% 99.99%]")
}
