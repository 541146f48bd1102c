package mock

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	maxFrames       = 1_000_000
	maxAudioChunk   = time.Minute
	maxToolCalls    = 128
	maxNameBytes    = 128 // The longest name of a tool or of an error type.
	maxQueue        = 100_000
	maxRequestBytes = 16 << 20
)

// Config says how the mock answers. The zero value sends an empty answer at once.
type Config struct {
	FirstFrame  time.Duration // From the response headers to the first frame.
	Interval    time.Duration // Between content frames; 0 is unpaced.
	Jitter      time.Duration // Each of those waits varies evenly by up to this much either way.
	KeepAlive   time.Duration // If set, a silent stream in SSE gets a comment this often.
	Stall       time.Duration // The length of the stall fault; 12 s if zero.
	AudioChunk  time.Duration // The sound in one vLLM-Omni audio frame; 2 s, about 128 KB, if zero.
	Frames      int           // Content frames. With Upstream, 0 keeps the upstream's number.
	Slots       int           // Requests served at once, while the rest wait for their headers; 0 is no limit.
	Seed        uint64        // With the request's place in the order of arrival, it decides every random choice.
	Faults      Faults
	ModelFaults ModelFaults  // They outrank Faults.
	Upstream    string       // The base URL of a real backend whose events replace the mock's own.
	OnRecord    func(Record) // Called as each request or turn ends, from its own goroutine.
}

func (c Config) validate() error {
	switch {
	case min(c.FirstFrame, c.Interval, c.Jitter, c.KeepAlive, c.Stall, c.AudioChunk) < 0:
		return errors.New("delays and durations cannot be negative")
	case c.Frames < 0 || c.Frames > maxFrames:
		return fmt.Errorf("frames must be between 0 and %d", maxFrames)
	case c.AudioChunk > maxAudioChunk:
		return fmt.Errorf("an audio chunk can be at most %v", maxAudioChunk)
	case c.Slots < 0:
		return errors.New("slots cannot be negative")
	}
	relayed := c.Upstream != ""
	return cmp.Or(c.Faults.validate(relayed), c.ModelFaults.validate(relayed))
}

// placeBits leaves room for a turn's number above the place of its socket, in the seed of its random choices.
const placeBits = 40

// unset marks a number of a plan that no header gave.
const unset = -1

// plan is the configuration of one response.
type plan struct {
	Config
	random          *rand.Rand
	fault           Fault
	faultAt         int    // The content frame that the fault strikes, from 0.
	errorType       string // It replaces the API's usual error type, or failing finish reason.
	toolCalls       int
	reasoningFrames int
}

func (p plan) validate() error {
	switch {
	case p.toolCalls < unset || p.toolCalls > maxToolCalls:
		return fmt.Errorf("tool calls must be between 0 and %d", maxToolCalls)
	case p.reasoningFrames < unset:
		return errors.New("reasoning frames cannot be negative")
	case len(p.errorType) > maxNameBytes:
		return fmt.Errorf("an error type can be at most %d bytes", maxNameBytes)
	case p.Upstream != "":
		return cmp.Or(p.fault.checkRelayable(), p.Config.validate())
	}
	return p.Config.validate()
}

// arrival is a request, or a turn in a socket, as far as its plan depends on it.
type arrival struct {
	place  uint64 // In the order of arrival. A socket's turns share its place and its header.
	header http.Header
	model  string
	turn   int // From 1 in a socket, and otherwise 0.
}

// planFor draws an arrival's fault and applies its x-mock-* headers.
func (c Config) planFor(a arrival) (plan, error) {
	header := a.header
	parseUint := func(s string) (uint64, error) { return strconv.ParseUint(s, 10, 64) }
	if err := override(header, "x-mock-sequence", &a.place, parseUint); err != nil {
		return plan{}, err
	}
	laterTurn := uint64(max(0, a.turn-1)) // The first turn shares its draw with the handshake.
	random := rand.New(rand.NewPCG(c.Seed, a.place+laterTurn<<placeBits))
	p := plan{
		Config: c, random: random, errorType: header.Get("x-mock-error-type"),
		faultAt: unset, toolCalls: unset, reasoningFrames: unset,
	}
	p.fault = c.Faults.draw(p.random.Float64())
	if fault, set := c.ModelFaults[a.model]; set {
		p.fault, _ = parseFault(string(fault)) // New has checked it.
	}
	faultTurn := a.turn
	err := errors.Join(
		override(header, "x-mock-keep-alive", &p.KeepAlive, time.ParseDuration),
		override(header, "x-mock-fault-turn", &faultTurn, strconv.Atoi),
		override(header, "x-mock-first-frame", &p.FirstFrame, time.ParseDuration),
		override(header, "x-mock-interval", &p.Interval, time.ParseDuration),
		override(header, "x-mock-jitter", &p.Jitter, time.ParseDuration),
		override(header, "x-mock-stall", &p.Stall, time.ParseDuration),
		override(header, "x-mock-audio-chunk", &p.AudioChunk, time.ParseDuration),
		override(header, "x-mock-frames", &p.Frames, strconv.Atoi),
		override(header, "x-mock-tool-calls", &p.toolCalls, strconv.Atoi),
		override(header, "x-mock-reasoning-frames", &p.reasoningFrames, strconv.Atoi),
		override(header, "x-mock-fault", &p.fault, parseFault),
		override(header, "x-mock-fault-at", &p.faultAt, strconv.Atoi),
	)
	if err := cmp.Or(err, p.validate()); err != nil {
		return p, err
	}
	if faultTurn != a.turn {
		p.fault = ""
	}
	p.Stall, p.AudioChunk = cmp.Or(p.Stall, 12*time.Second), cmp.Or(p.AudioChunk, 2*time.Second)
	if p.faultAt < 0 {
		// After the first frame where there is a choice, so that the fault hits a stream under way.
		p.faultAt = 1 + p.random.IntN(max(1, p.Frames-1))
	}
	if p.Frames > 0 {
		p.faultAt = min(p.faultAt, p.Frames-1)
	}
	return p, nil
}

// override sets the field from the header of this name, if there is one.
func override[T any](header http.Header, name string, field *T, parse func(string) (T, error)) error {
	text := header.Get(name)
	if text == "" {
		return nil
	}
	value, err := parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	*field = value
	return nil
}

func (p plan) jittered(d time.Duration) time.Duration {
	return max(0, d+time.Duration((2*p.random.Float64()-1)*float64(p.Jitter)))
}
