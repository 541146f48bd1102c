package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// size is a flag that holds a number of bytes.
type size int64

var units = map[string]int64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30,
}

func (s *size) UnmarshalText(text []byte) error {
	written := strings.ToLower(strings.TrimSpace(string(text)))
	unit := strings.TrimLeft(written, "0123456789.")
	number, err := strconv.ParseFloat(strings.TrimSuffix(written, unit), 64)
	bytes := number * float64(units[strings.TrimSpace(unit)])
	if err != nil || bytes < 1 || bytes > math.MaxInt64/4 {
		return fmt.Errorf("%q is not a positive size, such as 65536, 512KiB or 16MiB", text)
	}
	*s = size(bytes)
	return nil
}

func (s size) String() string { return fmt.Sprintf("%g MiB", float64(s)/(1<<20)) }
