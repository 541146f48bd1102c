// Package replay turns stored records into the requests that repeat their traffic. Records hold no prompt, so each
// request gets a made-up one of the recorded length.
package replay

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/soak/workload"
)

// Request is one request to send again.
type Request struct {
	At         time.Duration // From the start of the replay.
	Model, API string
	Stream     bool
	// CachedTokens are the part of InputTokens that the server had seen before.
	InputTokens, CachedTokens, OutputTokens int
	LeaveAfter                              time.Duration // If above 0, its client hangs up after this time.
}

// Schedule is the traffic of some records.
type Schedule struct {
	Requests []Request // At least one, in the order of their moments.
	Notes    []string  // Whatever makes them less than all that the files hold.
	results.Replay

	// prefixSeed decides the text with which cached prompts begin. It differs between runs, as a server's cache
	// outlives one.
	prefixSeed uint64
}

// Span returns the moment of the last request.
func (s *Schedule) Span() time.Duration { return s.Requests[len(s.Requests)-1].At }

// Streams reports whether any request asks for a stream.
func (s *Schedule) Streams() bool {
	return slices.ContainsFunc(s.Requests, func(r Request) bool { return r.Stream })
}

// APIs returns those that the requests use.
func (s *Schedule) APIs() (apis []string) {
	for _, r := range s.Requests {
		if !slices.Contains(apis, r.API) {
			apis = append(apis, r.API)
		}
	}
	return apis
}

// Choose makes up the prompt of a request. Base holds what all requests share, such as their headers.
//
// The cached part is the beginning of one text that all requests draw on, so that a server finds it in its prefix
// cache. The rest is random, so that it does not.
func (s *Schedule) Choose(r Request, base load.Ask) workload.Choice {
	shared := workload.Words(r.CachedTokens, rand.New(rand.NewPCG(s.prefixSeed, 0)).IntN)
	own := workload.Words(r.InputTokens-r.CachedTokens, rand.IntN)

	c := workload.Choice{Ask: base, Sized: true, LeaveAfter: r.LeaveAfter}
	c.Model, c.API, c.Stream, c.MaxTokens = r.Model, r.API, r.Stream, r.OutputTokens
	c.Messages = workload.Ask(shared + own).Messages
	return c
}
