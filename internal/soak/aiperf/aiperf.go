package aiperf

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// maxExportLine bounds AIPerf's account of one request, which lists every gap.
const maxExportLine = 16 << 20

// writeInputs leaves what AIPerf reads. It loads a tokenizer even when the server counts the tokens,
// so it gets one of a single word, which spares a download and suits any model.
func writeInputs(dir string, maxTokens int) error {
	var prompts strings.Builder
	topics := []string{"rivers", "bread", "the moon", "old clocks", "bees", "chess", "volcanoes", "night trains"}
	for i, topic := range topics {
		text := "Write about " + topic + "." + strings.Repeat(" Give more detail.", i)
		fmt.Fprintf(&prompts, "{\"text\":%q,\"output_length\":%d}\n", text, max(1, maxTokens-i*maxTokens/16))
	}
	err := os.MkdirAll(filepath.Join(dir, "tokenizer"), 0o755)
	for name, content := range map[string]string{
		"prompts.jsonl":                   prompts.String(),
		"tokenizer/tokenizer_config.json": `{"tokenizer_class":"PreTrainedTokenizerFast"}`,
		"tokenizer/tokenizer.json": `{"version":"1.0","added_tokens":[],"pre_tokenizer":{"type":"Whitespace"},` +
			`"model":{"type":"WordLevel","vocab":{"?":0},"unk_token":"?"}}`,
	} {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)
		}
	}
	return err
}

// profile runs AIPerf against the gateway, with its files in dir, and returns what it measured.
func profile(ctx context.Context, o Options, gatewayURL, dir string) (map[string]measures, error) {
	export := filepath.Join(dir, "profile_export.jsonl")
	if err := errors.Join(writeInputs(dir, o.MaxTokens), os.RemoveAll(export)); err != nil {
		return nil, err
	}
	aiperf, err := gateway.Start(o.AIPerf, append([]string{
		"profile", "--url", gatewayURL, "--model", o.Model, "--endpoint-type", "chat", "--streaming",
		"--request-count", strconv.Itoa(o.Requests), "--concurrency", strconv.Itoa(min(o.Concurrency, o.Requests)),
		"--input-file", filepath.Join(dir, "prompts.jsonl"), "--custom-dataset-type", "single_turn",
		"--tokenizer", filepath.Join(dir, "tokenizer"), "--use-server-token-count",
		"--no-gpu-telemetry", "--no-server-metrics", "--ui", "none", "--artifact-dir", dir,
	}, o.AIPerfFlags...), nil, nil)
	if err != nil {
		return nil, err
	}
	select {
	case <-ctx.Done():
		aiperf.Stop()
		return nil, errors.New("interrupted before AIPerf had finished")
	case <-aiperf.Done():
	}
	log := filepath.Join(dir, "output.txt")
	if err := os.WriteFile(log, []byte(aiperf.Output()), 0o600); err != nil {
		return nil, err
	}
	var measured map[string]measures
	if file, err := os.Open(export); err == nil {
		defer func() { _ = file.Close() }()
		measured, err = readExport(file)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", export, err)
		}
	}
	if len(measured) == 0 {
		return nil, fmt.Errorf("AIPerf exited with status %d and measured nothing; %s has what it printed",
			aiperf.ExitCode(), log)
	}
	return measured, nil
}

// readExport reads profile_export.jsonl into the tap's terms, by request id.
func readExport(export io.Reader) (map[string]measures, error) {
	type metric *struct{ Value float64 }
	all := map[string]measures{}
	lines := bufio.NewScanner(export)
	lines.Buffer(nil, maxExportLine)
	for lines.Scan() {
		var line struct {
			Metadata struct {
				ID string `json:"x_request_id"`
			}
			Error *struct {
				Code int
				Type string
			}
			Metrics struct {
				First    metric                    `json:"time_to_first_token"`
				PerToken metric                    `json:"inter_token_latency"`
				Input    metric                    `json:"usage_prompt_tokens"`
				Output   metric                    `json:"usage_completion_tokens"`
				Gaps     struct{ Value []float64 } `json:"inter_chunk_latency"`
			}
		}
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
			return nil, err
		}
		if line.Metadata.ID == "" || len(all) == maxRequests {
			return nil, fmt.Errorf("a request has no x_request_id, or there are more than %d", maxRequests)
		}
		m, got := measures{Values: map[string]float64{}}, line.Metrics
		if e := line.Error; e != nil {
			m.Failure = e.Type
			if e.Code != 0 || e.Type == "" {
				m.Failure = strings.TrimSpace(fmt.Sprint(e.Code, " ", e.Type))
			}
		}
		set := func(name string, value metric, scale float64) {
			if value != nil {
				m.Values[name] = value.Value * scale
			}
		}
		set(firstOutput, got.First, 1e-3)
		set(perToken, got.PerToken, 1e-3)
		set(inputTokens, got.Input, 1)
		set(outputTokens, got.Output, 1)
		if got.First != nil {
			m.Values[outputFrames] = float64(len(got.Gaps.Value) + 1)
		}
		for _, gap := range got.Gaps.Value {
			m.Values[meanGap] += gap / 1e3 / float64(len(got.Gaps.Value))
		}
		all[line.Metadata.ID] = m
	}
	return all, lines.Err()
}
