package workload

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/load"
)

const (
	maxTokens = 1_000_000 // In a prompt's random words, and in an answer.
	maxWeight = 1e6
)

// Range is a number of tokens, drawn evenly from Low to High. The zero value is unset, and draws 0.
type Range struct{ Low, High int }

// UnmarshalText reads N or LOW-HIGH.
func (r *Range) UnmarshalText(text []byte) error {
	from, to, found := strings.Cut(string(text), "-")
	if !found {
		to = from
	}
	low, lowErr := strconv.Atoi(from)
	high, highErr := strconv.Atoi(to)
	if errors.Join(lowErr, highErr) != nil || low < 1 || low > high || high > maxTokens {
		return fmt.Errorf("%q is neither a number nor a rising range such as 100-400, between 1 and %d",
			text, maxTokens)
	}
	*r = Range{low, high}
	return nil
}

// String returns the range as UnmarshalText reads it, or "" if it is unset.
func (r Range) String() string {
	if r == (Range{}) {
		return ""
	}
	return fmt.Sprint(r.Low, "-", r.High)
}

func (r Range) draw(random *rand.Rand) int { return r.Low + random.IntN(r.High-r.Low+1) }

// Mix is a choice among APIs, by weight.
type Mix struct {
	names   []string
	weights []float64
	total   float64
}

// ParseMix reads a list such as "chat", "chat,messages" or "chat=3,messages=1".
func ParseMix(text string) (m Mix, err error) {
	for part := range strings.SplitSeq(text, ",") {
		name, number, weighted := strings.Cut(strings.TrimSpace(part), "=")
		if !weighted {
			number = "1"
		}
		weight, err := strconv.ParseFloat(strings.TrimSuffix(number, "%"), 64)
		switch {
		case !slices.Contains(load.APIs(), name):
			return m, fmt.Errorf("unknown API %q; the APIs are %s", name, strings.Join(load.APIs(), ", "))
		case slices.Contains(m.names, name):
			return m, fmt.Errorf("the API %s is named twice", name)
		case err != nil || !(weight > 0 && weight <= maxWeight):
			return m, fmt.Errorf("the weight of %s must be a number above 0, as in chat=3,messages=1", name)
		}
		m.names = append(m.names, name)
		m.weights = append(m.weights, weight)
		m.total += weight
	}
	return m, nil
}

func (m Mix) draw(random *rand.Rand) string {
	left := random.Float64() * m.total
	for i, weight := range m.weights {
		left -= weight
		if left < 0 {
			return m.names[i]
		}
	}
	return m.names[len(m.names)-1]
}
