package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/ssetap/ssetap/internal/soak/gate"
	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/soak/workload"
)

// workloadFlags say what the requests of a run ask for.
type workloadFlags struct {
	ResponseMode string         `default:"streaming" enum:"streaming,buffered" help:"streaming or buffered."`
	API          string         `default:"chat" help:"One of chat, completions, responses, messages, gemini, ollama, converse, embeddings, audio, speech, realtime and responses-socket, or a mix such as chat=3,messages=1."`
	Model        string         `placeholder:"NAME" help:"Model to ask for, or a mix such as big=24,small=1. Needed with --url. In a replay, the model of the records that name none."`
	Prompt       string         `default:"Tell me a long story." help:"What to ask."`
	Prompts      string         `placeholder:"FILE" help:"Ask these in turn instead: text with one prompt a line, JSON Lines, or a JSON list."`
	InputTokens  workload.Range `placeholder:"LOW-HIGH" help:"Put this many random words before each prompt, so that no server has it in its cache."`
	MaxTokens    int            `default:"64" help:"Limit on a real model's answer."`
	OutputTokens workload.Range `placeholder:"LOW-HIGH" help:"Give each request a limit from this range instead. The built-in mock answers with exactly that many."`
	IgnoreEOS    bool           `name:"ignore-eos" help:"Ask vLLM, SGLang or llama.cpp to go on until the limit."`
	ToolCalls    share          `placeholder:"SHARE" help:"Ask for a tool call in this share of the requests, as in 0.2 or 20%."`
	HangUps      share          `placeholder:"SHARE" help:"Let this share of the clients hang up in the middle of the answer."`
	Turns        int            `default:"1" help:"Answers to ask for in each socket of realtime or responses-socket."`
	Compress     bool           `help:"Offer permessage-deflate in each socket."`
	Header       []string       `sep:"none" placeholder:"'NAME: VALUE'" help:"Send this header too; repeatable. It stays out of the results."`
}

// share is a flag that holds a share of the requests.
type share float64

func (s *share) UnmarshalText(text []byte) error {
	value, err := gate.ParseRate(string(text))
	*s = share(value)
	return err
}

func (f workloadFlags) model() string { return cmp.Or(f.Model, "mock") }

func (f workloadFlags) streaming() bool { return f.ResponseMode == results.Streaming }

func (f workloadFlags) workload(seed uint64) (workload.Workload, error) {
	apis, err := workload.ParseAPIs(f.API)
	if err != nil {
		return workload.Workload{}, fmt.Errorf("--api: %w", err)
	}
	models, err := workload.ParseMix(f.model())
	if err != nil {
		return workload.Workload{}, fmt.Errorf("--model: %w", err)
	}
	w := workload.Workload{
		Base: load.Ask{MaxTokens: f.MaxTokens, IgnoreEOS: f.IgnoreEOS, Stream: f.streaming(), Header: http.Header{}},
		APIs: apis, Models: models, Prompts: []workload.Prompt{workload.Ask(f.Prompt)}, InputTokens: f.InputTokens,
		OutputTokens: f.OutputTokens, ToolCalls: float64(f.ToolCalls), HangUps: float64(f.HangUps), Seed: seed,
	}
	for _, line := range f.Header {
		name, value, found := strings.Cut(line, ":")
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return w, errors.New("--header takes 'NAME: VALUE', on one line")
		}
		w.Base.Header.Add(name, strings.TrimSpace(value))
	}
	if f.Prompts == "" {
		return w, nil
	}
	prompts, err := workload.ReadPrompts(f.Prompts)
	if err != nil {
		return w, fmt.Errorf("--prompts: %w", err)
	}
	w.Prompts = prompts
	return w, nil
}

// describe returns what the results keep of the workload.
func (f workloadFlags) describe() results.Workload {
	described := results.Workload{
		InputTokens: f.InputTokens.String(), OutputTokens: cmp.Or(f.OutputTokens.String(), strconv.Itoa(f.MaxTokens)),
		IgnoreEOS: f.IgnoreEOS, ToolCalls: float64(f.ToolCalls), HangUps: float64(f.HangUps), Compress: f.Compress,
	}
	if f.Turns != 1 {
		described.Turns = f.Turns
	}
	if f.Prompts != "" {
		described.Prompts = filepath.Base(f.Prompts)
	}
	return described
}
