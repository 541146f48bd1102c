package summary

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/ssetap/ssetap/internal/units"
)

// Absent stands for a figure that was not measured.
const Absent = "-"

// Printable keeps text from the wire from moving a terminal's cursor or faking a row.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// Number writes a count with commas between its thousands.
func Number[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Counted writes a count and a noun whose plural ends in s.
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Number(n) + " " + noun
}

// Percent writes a share to a tenth of a percent, or more finely where that would make it look like none or all.
func Percent(share float64) string {
	rounded := math.Round(share*1000) / 1000
	switch {
	case share > 0 && share < 1e-5:
		return "<0.001%"
	case rounded == 0 || rounded == 1:
		return units.Percent(share)
	}
	return units.Percent(rounded)
}

// Percentile names a quantile, such as "p95" for 0.95.
func Percentile(quantile float64) string { return "p" + short(100*quantile) }

// short writes a number with at most six digits.
func short(value float64) string { return strconv.FormatFloat(value, 'g', 6, 64) }
