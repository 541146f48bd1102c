package replay

import (
	"cmp"
	"slices"

	"github.com/ssetap/ssetap/internal/soak/results"
)

// What a request gets if no record at all tells.
const (
	defaultAPI    = "chat"
	defaultTokens = 64
)

// habits gathers what the records of a model tell, to complete those that tell less, such as that of a 503.
type habits struct {
	inputTokens, outputTokens []int
	apis                      map[string]int
	streams, wholeAnswers     int
}

func newHabits() *habits { return &habits{apis: map[string]int{}} }

func (h *habits) add(d draft) {
	if d.InputTokens > 0 {
		h.inputTokens = append(h.inputTokens, d.InputTokens)
	}
	if d.OutputTokens > 0 {
		h.outputTokens = append(h.outputTokens, d.OutputTokens)
	}
	if d.API != "" {
		h.apis[d.API]++
	}
	switch {
	case d.knowsMode && d.Stream:
		h.streams++
	case d.knowsMode:
		h.wholeAnswers++
	}
}

// typical returns the median lengths, and the commonest API and mode. What no record told is taken from otherwise.
func (h *habits) typical(otherwise Request) Request {
	typical := Request{
		API: otherwise.API, Stream: otherwise.Stream,
		InputTokens:  cmp.Or(median(h.inputTokens), otherwise.InputTokens),
		OutputTokens: cmp.Or(median(h.outputTokens), otherwise.OutputTokens),
	}
	if len(h.apis) > 0 {
		typical.API = results.ByCount(h.apis)[0]
	}
	if h.streams+h.wholeAnswers > 0 {
		typical.Stream = h.streams >= h.wholeAnswers
	}
	return typical
}

// median returns 0 if there are no values. It sorts them.
func median(values []int) int {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// typicalRequests returns the typical request of each model. A model whose every request failed tells little, and
// borrows from the others that answer in text.
func typicalRequests(drafts []draft) map[string]Request {
	ofAll, ofModel := newHabits(), map[string]*habits{}
	for _, d := range drafts {
		if ofModel[d.Model] == nil {
			ofModel[d.Model] = newHabits()
		}
		ofModel[d.Model].add(d)
		if d.API != embeddings && d.API != speech {
			ofAll.add(d)
		}
	}
	general := ofAll.typical(
		Request{API: defaultAPI, Stream: true, InputTokens: defaultTokens, OutputTokens: defaultTokens})
	typical := map[string]Request{}
	for model, h := range ofModel {
		typical[model] = h.typical(general)
	}
	return typical
}
