// Package units writes times and sizes for people, and reads the sizes that they write.
package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Seconds writes a time in seconds or milliseconds, with about three significant digits.
func Seconds(seconds float64) string {
	switch size := math.Abs(seconds); {
	case size >= 1:
		return fmt.Sprintf("%.2f s", seconds)
	case size >= 0.01:
		return fmt.Sprintf("%.1f ms", seconds*1000)
	case size >= 0.001 || size == 0:
		return fmt.Sprintf("%.2f ms", seconds*1000)
	}
	return fmt.Sprintf("%.3f ms", seconds*1000)
}

// Bytes writes a size in MiB.
func Bytes(bytes float64) string { return fmt.Sprintf("%.1f MiB", bytes/(1<<20)) }

// Percent writes a share. It never rounds up to 100%.
func Percent(share float64) string {
	percent := math.Round(share*1e5) / 1e3
	if share < 1 {
		percent = min(percent, 99.999)
	}
	return strconv.FormatFloat(percent, 'f', -1, 64) + "%"
}

var sizeUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30,
}

// ParseSize reads a number of bytes, which may be 0 and may have a decimal or binary unit.
func ParseSize(text string) (int64, error) {
	written := strings.ToLower(strings.TrimSpace(text))
	unit := strings.TrimLeft(written, "0123456789.")
	factor, known := sizeUnits[strings.TrimSpace(unit)]
	number, err := strconv.ParseFloat(strings.TrimSuffix(written, unit), 64)
	if err != nil || !known || number*factor > math.MaxInt64/4 {
		return 0, fmt.Errorf("%q is not a size, such as 65536, 512KiB or 16MiB", text)
	}
	return int64(number * factor), nil
}

// Size is a flag that holds a positive number of bytes.
type Size int64

// UnmarshalText reads the flag's value.
func (s *Size) UnmarshalText(text []byte) error {
	bytes, err := ParseSize(string(text))
	if err != nil || bytes < 1 {
		return fmt.Errorf("%q is not a positive size, such as 65536, 512KiB or 16MiB", text)
	}
	*s = Size(bytes)
	return nil
}

func (s Size) String() string { return fmt.Sprintf("%g MiB", float64(s)/(1<<20)) }
