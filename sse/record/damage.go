package record

// Reason is why a frame is malformed: a strict client fails on it or loses it.
type Reason string

// The reasons.
const (
	InvalidUTF8      Reason = "invalid_utf8"
	DoublePrefix     Reason = "double_prefix"
	MissingSeparator Reason = "missing_separator"
	InvalidJSON      Reason = "invalid_json"
	StrayLine        Reason = "stray_line"
	Unterminated     Reason = "unterminated"
	BadEncoding      Reason = "bad_encoding"
	BadChecksum      Reason = "bad_checksum"
)

// Reasons returns every Reason.
func Reasons() []Reason {
	return []Reason{
		InvalidUTF8, DoublePrefix, MissingSeparator, InvalidJSON, StrayLine, Unterminated, BadEncoding, BadChecksum,
	}
}

// Defect is a fault that makes an official SDK raise, drop content or assemble a useless answer, although every
// frame is well formed.
type Defect string

// The defects.
const (
	ToolArguments     Defect = "tool_arguments"
	ToolCallIdentity  Defect = "tool_call_identity"
	EventOrder        Defect = "event_order"
	UnnamedEvent      Defect = "unnamed_event"
	Sequence          Defect = "sequence"
	IDChanged         Defect = "id_changed"
	ForeignFrame      Defect = "foreign_frame"
	EmptyAnswer       Defect = "empty_answer"
	WrongDialect      Defect = "wrong_dialect"
	MissingField      Defect = "missing_field"
	WrongResponseMode Defect = "wrong_response_mode"
)

// Defects returns every Defect.
func Defects() []Defect {
	return []Defect{
		ToolArguments, ToolCallIdentity, EventOrder, UnnamedEvent, Sequence, IDChanged, ForeignFrame, EmptyAnswer,
		WrongDialect, MissingField, WrongResponseMode,
	}
}

// Irregularity is an oddity that ssetap can read, but on which some clients stumble.
type Irregularity string

// The irregularities.
const (
	MissingDone       Irregularity = "missing_done"
	DuplicateDone     Irregularity = "duplicate_done"
	DataAfterDone     Irregularity = "data_after_done"
	NoFinalBlankLine  Irregularity = "no_final_blank_line"
	EventWithoutData  Irregularity = "event_without_data"
	ErrorOutsideData  Irregularity = "error_outside_data"
	NoSpaceAfterColon Irregularity = "no_space_after_colon"
	WrongContentType  Irregularity = "wrong_content_type"
	Oversize          Irregularity = "oversize"
	ZeroUsage         Irregularity = "zero_usage"
	Repetition        Irregularity = "repetition"
	UnfinishedChoice  Irregularity = "unfinished_choice"
	MissingUsage      Irregularity = "missing_usage"
)

// Irregularities returns every Irregularity.
func Irregularities() []Irregularity {
	return []Irregularity{
		MissingDone, DuplicateDone, DataAfterDone, NoFinalBlankLine, EventWithoutData, ErrorOutsideData,
		NoSpaceAfterColon, WrongContentType, Oversize, ZeroUsage, Repetition, UnfinishedChoice, MissingUsage,
	}
}
