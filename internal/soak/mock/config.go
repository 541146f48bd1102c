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
	maxQueue        = 100_000
	maxRequestBytes = 16 << 20
)

// Config says how the mock answers. The zero value sends an empty answer at once.
type Config struct {
	FirstFrame time.Duration // From the response headers to the first frame.
	Interval   time.Duration // Between content frames; 0 is unpaced.
	Jitter     time.Duration // Each of those waits varies evenly by up to this much either way.
	Stall      time.Duration // The length of the stall fault; 12 s if zero.
	AudioChunk time.Duration // The sound in one vLLM-Omni audio frame; 2 s, about 128 KB, if zero.
	Frames     int           // Content frames. With Upstream, 0 keeps the upstream's number.
	Slots      int           // Requests served at once, while the rest wait for their headers; 0 is no limit.
	Seed       uint64        // With the request's place in the order of arrival, it decides every random choice.
	Faults     Faults
	Upstream   string       // The base URL of a real backend whose events replace the mock's own.
	OnRecord   func(Record) // Called as each request ends, from that request's goroutine.
}

func (c Config) validate() error {
	switch {
	case min(c.FirstFrame, c.Interval, c.Jitter, c.Stall, c.AudioChunk) < 0:
		return errors.New("delays and durations cannot be negative")
	case c.Frames < 0 || c.Frames > maxFrames:
		return fmt.Errorf("frames must be between 0 and %d", maxFrames)
	case c.AudioChunk > maxAudioChunk:
		return fmt.Errorf("an audio chunk can be at most %v", maxAudioChunk)
	case c.Slots < 0:
		return errors.New("slots cannot be negative")
	}
	return c.Faults.validate()
}

// plan is the configuration of one response.
type plan struct {
	Config
	random  *rand.Rand
	fault   Fault
	faultAt int // The content frame that the fault strikes, from 0.
}

// planFor draws the nth request's fault and applies its x-mock-* headers.
func (c Config) planFor(n uint64, header http.Header) (plan, error) {
	if err := override(header, "x-mock-sequence", &n, func(s string) (uint64, error) { return strconv.ParseUint(s, 10, 64) }); err != nil {
		return plan{}, err
	}
	p := plan{Config: c, random: rand.New(rand.NewPCG(c.Seed, n)), faultAt: -1}
	p.fault = c.Faults.draw(p.random.Float64())
	err := errors.Join(
		override(header, "x-mock-first-frame", &p.FirstFrame, time.ParseDuration),
		override(header, "x-mock-interval", &p.Interval, time.ParseDuration),
		override(header, "x-mock-jitter", &p.Jitter, time.ParseDuration),
		override(header, "x-mock-stall", &p.Stall, time.ParseDuration),
		override(header, "x-mock-audio-chunk", &p.AudioChunk, time.ParseDuration),
		override(header, "x-mock-frames", &p.Frames, strconv.Atoi),
		override(header, "x-mock-fault", &p.fault, parseFault),
		override(header, "x-mock-fault-at", &p.faultAt, strconv.Atoi),
	)
	if err := cmp.Or(err, p.validate()); err != nil {
		return p, err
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

func override[T any](header http.Header, name string, field *T, parse func(string) (T, error)) (err error) {
	if value := header.Get(name); value != "" {
		if *field, err = parse(value); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (p plan) jittered(d time.Duration) time.Duration {
	return max(0, d+time.Duration((2*p.random.Float64()-1)*float64(p.Jitter)))
}
