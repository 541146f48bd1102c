package report

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/ssetap/ssetap/internal/units"
)

// none stands for a value or a figure that is absent.
const none = "-"

// printable keeps text from the wire from moving a terminal's cursor or faking a row.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// number writes a count with commas between its thousands.
func number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// percent writes a share to a tenth of a percent, or more finely where that would make it look like none or all.
func percent(share float64) string {
	rounded := math.Round(share*1000) / 1000
	if rounded == 0 || rounded == 1 {
		return units.Percent(share)
	}
	return units.Percent(rounded)
}

func moment(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

// name writes a group's key, such as "route=llm upstream=10.0.0.7:8000".
func (r *Report) name(g *Group) string {
	var parts []string
	for i, value := range g.cells() {
		parts = append(parts, printable(r.By[i])+"="+value)
	}
	return strings.Join(parts, " ")
}

// cells returns a group's key as it is shown.
func (g *Group) cells() []string {
	var cells []string
	for _, value := range g.group.values {
		cells = append(cells, printable(cmp.Or(value, "(none)")))
	}
	return cells
}

func (c Change) String() string {
	write := units.Seconds
	if c.Percentile == "" {
		write = percent
	}
	return fmt.Sprintf("%s %s → %s", c.title, write(c.Before), write(c.After))
}
