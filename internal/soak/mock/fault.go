package mock

import (
	"fmt"
	"slices"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// Fault is one way in which a response can go wrong. A response suffers at most one.
type Fault string

// The faults of delivery and framing. Those from InvalidUTF8 to BadChecksum have the names of ssetap's
// malformed reasons.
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
	BadChecksum      Fault = "bad_checksum"      // One of Bedrock's messages fails its checksum.
	Stall            Fault = "stall"             // One comes Config.Stall late.
	Truncate         Fault = "truncate"          // The body ends cleanly between two.
	Reset            Fault = "reset"             // The connection closes between two.
	InBandError      Fault = "error"             // The dialect's error event ends the stream.
	HTTPError        Fault = "http_error"        // Status 503.
	IdleClose        Fault = "idle_close"        // A kept-alive connection closes just as the request arrives on it.
	Hang             Fault = "hang"              // No headers ever come.
)

// The faults that only a turn in a WebSocket can have.
const (
	Close       Fault = "close"        // The server closes the socket with code 1011 between two content frames.
	NeverBegins Fault = "never_begins" // The server takes no notice of response.create.
	BargeIn     Fault = "barge_in"     // The user is heard to speak, which cancels the answer.
)

// The faults of the answer itself, whose frames are all well formed. All but the last have the names of
// ssetap's defects.
const (
	ToolArguments    Fault = "tool_arguments"     // A tool call's arguments lack their last brace.
	ToolCallIdentity Fault = "tool_call_identity" // A tool call has no id.
	EventOrder       Fault = "event_order"        // The stream's first event comes again midway.
	UnnamedEvent     Fault = "unnamed_event"      // One of Anthropic's content frames has no event line.
	Sequence         Fault = "sequence"           // The Responses API skips a sequence number.
	IDChanged        Fault = "id_changed"         // One chat frame has another id.
	ForeignFrame     Fault = "foreign_frame"      // A frame of another dialect follows a content frame.
	EmptyAnswer      Fault = "empty_answer"       // The stream completes with no output.
	FailedFinish     Fault = "failed_finish"      // The answer stops early, for a reason such as "abort".
)

// The groups. As a key of Faults, each spreads its rate evenly over its members.
const (
	Mixed   Fault = "mixed"
	Defects Fault = "defects"
	All     Fault = "all"
)

// injected is the message of every error that a fault causes.
const injected = "injected fault"

var (
	// mixed holds the faults of delivery and framing that can strike any stream in SSE.
	mixed = []Fault{
		Split, SplitPrefix, Coalesce, InvalidUTF8, DoublePrefix, MissingSeparator, InvalidJSON, StrayLine,
		Unterminated, BadEncoding, Stall, Truncate, Reset, InBandError, HTTPError, IdleClose,
	}
	defects = []Fault{
		ToolArguments, ToolCallIdentity, EventOrder, UnnamedEvent, Sequence, IDChanged, ForeignFrame, EmptyAnswer,
	}
	all = slices.Concat(mixed, []Fault{BadChecksum}, defects, []Fault{FailedFinish, Close, BargeIn})

	// endless holds the faults that only the client can end. They are in no group, since each takes a time limit.
	endless = []Fault{Hang, NeverBegins}

	kinds  = slices.Concat(all, endless)
	groups = map[Fault][]Fault{Mixed: mixed, Defects: defects, All: all}
)

// Kinds lists every fault.
func Kinds() []Fault { return slices.Clone(kinds) }

// Members lists the faults in a group. It is empty for a single fault.
func (f Fault) Members() []Fault { return slices.Clone(groups[f]) }

// Outcome returns how a request that suffers the fault must end, or "" if the fault leaves the ending alone.
func (f Fault) Outcome() string {
	switch f {
	case Unterminated, BadEncoding, Truncate:
		return refclient.Truncated
	case Reset, NeverBegins:
		return refclient.Aborted
	case InBandError, FailedFinish, Close:
		return refclient.Error
	case HTTPError, IdleClose:
		return refclient.HTTPError
	case Hang:
		return refclient.NoResponse
	}
	return ""
}

// IsDefect reports whether ssetap counts the fault as a defect of the same name.
func (f Fault) IsDefect() bool { return slices.Contains(defects, f) }

// checkRelayable refuses a fault that changes what the answer says, which for a relay is up to the upstream.
func (f Fault) checkRelayable() error {
	if f.IsDefect() || f == FailedFinish {
		return fmt.Errorf("the fault %s needs a made-up answer, so it cannot be used with an upstream", f)
	}
	return nil
}

func parseFault(name string) (Fault, error) {
	if name == "none" {
		return "", nil
	}
	if !slices.Contains(kinds, Fault(name)) {
		return "", fmt.Errorf("unknown fault %q; the faults are %v", name, kinds)
	}
	return Fault(name), nil
}

// Faults gives the share of requests, from 0 to 1, that suffer each fault.
type Faults map[Fault]float64

func (f Faults) validate(relayed bool) error {
	var total float64
	for kind, rate := range f {
		if _, err := parseFault(string(kind)); err != nil && groups[kind] == nil {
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
	for _, kind := range kinds {
		if relayed && f.rate(kind) > 0 {
			if err := kind.checkRelayable(); err != nil {
				return err
			}
		}
	}
	return nil
}

// rate adds a fault's shares of its groups' rates to its own.
func (f Faults) rate(kind Fault) float64 {
	rate := f[kind]
	for _, group := range []Fault{Mixed, Defects, All} {
		if f[group] > 0 && slices.Contains(groups[group], kind) {
			rate += f[group] / float64(len(groups[group]))
		}
	}
	return rate
}

// draw maps a number in [0, 1) to a fault, or to "".
func (f Faults) draw(x float64) Fault {
	for _, kind := range kinds {
		x -= f.rate(kind)
		if x < 0 {
			return kind
		}
	}
	return ""
}

// ModelFaults gives the fault that every request for a model suffers, by the model's name.
type ModelFaults map[string]Fault

func (m ModelFaults) validate(relayed bool) error {
	for model, fault := range m {
		_, err := parseFault(string(fault))
		if err == nil && relayed {
			err = fault.checkRelayable()
		}
		if err != nil {
			return fmt.Errorf("model %s: %w", model, err)
		}
	}
	return nil
}
