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

// MaxTokens bounds the made-up words of a prompt, and the tokens of an answer.
const MaxTokens = 1_000_000

const maxWeight = 1e6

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
	if errors.Join(lowErr, highErr) != nil || low < 1 || low > high || high > MaxTokens {
		return fmt.Errorf("%q is neither a number nor a rising range such as 100-400, between 1 and %d",
			text, MaxTokens)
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

// Mix is a choice among APIs or models, by weight.
type Mix struct {
	names   []string
	weights []float64
	total   float64
}

// ParseAPIs reads a mix such as "chat", "chat,messages" or "chat=3,messages=1".
func ParseAPIs(text string) (Mix, error) {
	m, err := ParseMix(text)
	for _, name := range m.names {
		if !slices.Contains(load.APIs(), name) {
			return m, fmt.Errorf("unknown API %q; the APIs are %s", name, strings.Join(load.APIs(), ", "))
		}
	}
	return m, err
}

// ParseMix reads names with commas between them. Each may have a weight after an equals sign.
func ParseMix(text string) (m Mix, err error) {
	for part := range strings.SplitSeq(text, ",") {
		name, number, weighted := strings.Cut(strings.TrimSpace(part), "=")
		if !weighted {
			number = "1"
		}
		weight, err := strconv.ParseFloat(strings.TrimSuffix(number, "%"), 64)
		switch {
		case name == "":
			return m, errors.New("a name is missing")
		case slices.Contains(m.names, name):
			return m, fmt.Errorf("%s is named twice", name)
		case err != nil || !(weight > 0 && weight <= maxWeight):
			return m, fmt.Errorf("the weight of %s must be a number above 0, as in %[1]s=3", name)
		}
		m.names = append(m.names, name)
		m.weights = append(m.weights, weight)
		m.total += weight
	}
	return m, nil
}

// Names returns what the mix chooses among.
func (m Mix) Names() []string { return m.names }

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
