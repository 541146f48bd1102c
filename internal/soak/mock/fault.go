package mock

import (
	"fmt"
	"slices"
)

// Fault is one way to spoil a response. A response suffers at most one.
type Fault string

// The faults. Those from InvalidUTF8 to BadEncoding have the names of ssetap's malformed reasons.
const (
	Split            Fault = "split"             // Every event goes out in two writes, cut at any byte.
	SplitPrefix      Fault = "split_prefix"      // The same, cut after "data: ".
	Coalesce         Fault = "coalesce"          // Events go out three to a write.
	InvalidUTF8      Fault = "invalid_utf8"      // One content frame holds the byte 0xFF.
	DoublePrefix     Fault = "double_prefix"     // One starts with "data: data: ".
	MissingSeparator Fault = "missing_separator" // One has its data line twice.
	InvalidJSON      Fault = "invalid_json"      // One lacks its closing brace.
	StrayLine        Fault = "stray_line"        // A line of plain text follows one.
	Unterminated     Fault = "unterminated"      // The body ends cleanly in the middle of one.
	BadEncoding      Fault = "bad_encoding"      // The body is gzip, turns corrupt, and ends.
	Stall            Fault = "stall"             // One comes Config.Stall late.
	Truncate         Fault = "truncate"          // The body ends cleanly between two.
	Reset            Fault = "reset"             // The connection closes between two.
	InBandError      Fault = "error"             // The dialect's error event ends the stream.
	HTTPError        Fault = "http_error"        // Status 503.
	IdleClose        Fault = "idle_close"        // A kept-alive connection closes just as the request arrives on it.

	// Mixed, as a key of Faults, spreads its rate evenly over all the others.
	Mixed Fault = "mixed"
)

// Kinds lists every fault.
func Kinds() []Fault {
	return []Fault{
		Split, SplitPrefix, Coalesce, InvalidUTF8, DoublePrefix, MissingSeparator, InvalidJSON, StrayLine,
		Unterminated, BadEncoding, Stall, Truncate, Reset, InBandError, HTTPError, IdleClose,
	}
}

func parseFault(name string) (Fault, error) {
	if name == "none" {
		return "", nil
	}
	if !slices.Contains(Kinds(), Fault(name)) {
		return "", fmt.Errorf("unknown fault %q; the faults are %v", name, Kinds())
	}
	return Fault(name), nil
}

// Faults gives the share of requests, from 0 to 1, that suffer each fault.
type Faults map[Fault]float64

func (f Faults) validate() error {
	var total float64
	for kind, rate := range f {
		if _, err := parseFault(string(kind)); err != nil && kind != Mixed {
			return err
		}
		if !(rate >= 0 && rate <= 1) {
			return fmt.Errorf("the rate of fault %s must be between 0 and 1, not %v", kind, rate)
		}
		total += rate
	}
	if total > 1+1e-9 {
		return fmt.Errorf("the fault rates add up to %.3g, but a request suffers at most one fault", total)
	}
	return nil
}

// draw maps a number in [0, 1) to a fault, or to "".
func (f Faults) draw(x float64) Fault {
	kinds := Kinds()
	for _, kind := range kinds {
		if x -= f[kind] + f[Mixed]/float64(len(kinds)); x < 0 {
			return kind
		}
	}
	return ""
}
