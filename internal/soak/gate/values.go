package gate

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/units"
)

// scale is the unit in which a gate's limit was given.
type scale struct {
	format   func(float64) string
	relative bool // The limit applies to a reading's share instead of its value.
}

var asShare = scale{units.Percent, true}

// parser reads a gate's limit.
type parser func(text string) (scale, float64, error)

func number(format func(float64) string) parser {
	return func(text string) (scale, float64, error) {
		n, err := parseNumber(text)
		return scale{format: format}, n, err
	}
}

func duration(text string) (scale, float64, error) {
	d, err := time.ParseDuration(text)
	if err != nil {
		return scale{}, 0, errors.New("give a time with its unit, such as 800ms")
	}
	if d < 0 {
		return scale{}, 0, errors.New("a time cannot be negative")
	}
	return scale{format: units.Seconds}, d.Seconds(), nil
}

func rate(text string) (scale, float64, error) {
	share, err := ParseRate(text)
	return scale{format: units.Percent}, share, err
}

func countOrPercentage(text string) (scale, float64, error) {
	if !strings.HasSuffix(text, "%") {
		return number(results.Whole)(text)
	}
	share, err := parseShare(text)
	return asShare, share, err
}

// increase refuses a bare number above 1, which could mean a percentage or a size, and as a share would let
// anything pass.
func increase(text string) (scale, float64, error) {
	share, err := parseShare(text)
	if err != nil || share > 1 && !strings.HasSuffix(text, "%") {
		return scale{}, 0, errors.New("give a share up to 1 or a percentage, such as 0.1 or 10%")
	}
	return asShare, share, nil
}

func sizeOrIncrease(text string) (scale, float64, error) {
	if s, share, err := increase(text); err == nil {
		return s, share, nil
	}
	size, err := units.ParseSize(text)
	if err != nil || strings.TrimLeft(text, "0123456789.") == "" {
		return scale{}, 0, errors.New("give a share up to 1, a percentage or a size, such as 0.1, 10% or 20MiB")
	}
	return scale{format: units.Bytes}, float64(size), nil
}

// ParseRate reads a share of the requests, such as 0.999 or 99.9%.
func ParseRate(text string) (float64, error) {
	share, err := parseShare(text)
	if err == nil && (share < 0 || share > 1) {
		return 0, errors.New("a rate is between 0 and 1, or a percentage such as 99.9%")
	}
	return share, err
}

func parseNumber(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%q is not a number", text)
	}
	return n, nil
}

func parseShare(text string) (float64, error) {
	if percent, found := strings.CutSuffix(text, "%"); found {
		if _, err := parseNumber(percent); err != nil {
			return 0, err
		}
		text = percent + "e-2" // Dividing 99.9 by 100 would give a hair more than 0.999.
	}
	return parseNumber(text)
}
