// Package workload decides what each request of a soak asks for: its API, its prompt, the length of its answer,
// whether it offers a tool, and whether its client hangs up.
package workload

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/ssetap/ssetap/internal/soak/load"
)

// Workload is a mix of requests.
type Workload struct {
	Base         load.Ask // What all requests share. Its MaxTokens applies where nothing else gives a length.
	APIs, Models Mix
	Prompts      []Prompt // At least one. They are used in order, and then again from the first.
	InputTokens  Range    // If set, this many random words come before each prompt.
	OutputTokens Range    // If set, it outranks a prompt's own length.
	ToolCalls    float64  // The share of the requests that ask for a tool call, in the APIs that have tools.
	HangUps      float64  // The share of the clients that leave in the middle of the answer.
	Seed         uint64
}

// Choice is what the workload chose for one request.
type Choice struct {
	load.Ask
	Sized      bool          // MaxTokens is this request's own, and not the limit that all share.
	LeaveAt    float64       // If above 0, the client hangs up after this share of the answer.
	LeaveAfter time.Duration // If above 0, it hangs up after this time.
}

// HasSound reports whether the answers of an API are spoken.
func HasSound(api string) bool { return api == "audio" || api == "speech" || api == "realtime" }

// Validate refuses a mix that cannot be sent.
func (w Workload) Validate() error {
	switch {
	case w.Base.MaxTokens < 1:
		return errors.New("--max-tokens must be above 0")
	case w.ToolCalls > 0 && !slices.ContainsFunc(w.APIs.names, load.HasTools):
		return fmt.Errorf("--tool-calls needs an API that has tools, and %s has none", strings.Join(w.APIs.names, ", "))
	case w.HangUps > 0 && !w.Base.Stream:
		return errors.New("--hang-ups needs --response-mode streaming")
	}
	return nil
}

// Choose returns the request with this number. Measured requests count up from 0, and the warm-up's count down from
// -1, so that it takes its prompts from the end of the list and leaves the first ones out of a server's cache.
// The seed and the number decide everything but the random words.
func (w Workload) Choose(number int64) Choice {
	// The mock seeds its generator with the same pair, so one half is inverted to keep its faults independent.
	random := rand.New(rand.NewPCG(^w.Seed, uint64(number)))
	count := int64(len(w.Prompts))
	prompt := w.Prompts[(number%count+count)%count]

	c := Choice{Ask: w.Base}
	c.API = w.APIs.draw(random)
	c.Stream = c.Stream && c.API != "embeddings"
	c.Messages = slices.Clone(prompt.Messages)
	// The words are not seeded: a server's prefix cache outlives a run, and would know the prompts of the next.
	c.Messages[0].Text = Words(w.InputTokens.draw(random), rand.IntN) + c.Messages[0].Text
	ownLength := cmp.Or(w.OutputTokens.draw(random), prompt.MaxTokens)
	c.Sized = ownLength > 0
	c.MaxTokens = cmp.Or(ownLength, w.Base.MaxTokens)
	c.Tool = random.Float64() < w.ToolCalls && load.HasTools(c.API)
	if random.Float64() < w.HangUps {
		// Leaving within the first half gives the hang-up time to reach the server before the answer ends.
		c.LeaveAt = (1 - random.Float64()) / 2
	}
	c.Model = w.Models.draw(random)
	return c
}

// Repeats reports whether this many requests send some prompt twice with the same beginning.
func (w Workload) Repeats(requests int) bool {
	return w.InputTokens == Range{} && requests > len(w.Prompts)
}
