package clients

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime"
	"github.com/aws/aws-sdk-go-v2/service/bedrockruntime/types"
	"github.com/aws/smithy-go"

	"github.com/ssetap/ssetap/e2e/harness"
)

// bedrockClient is built from options alone, so it looks for no configuration, credentials or instance metadata.
func bedrockClient(client *http.Client, baseURL string) *bedrockruntime.Client {
	return bedrockruntime.New(bedrockruntime.Options{
		Region: "us-east-1", BaseEndpoint: &baseURL, HTTPClient: client, Retryer: aws.NopRetryer{},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: "made-up", SecretAccessKey: "made-up"}, nil
		}),
	}, func(o *bedrockruntime.Options) {
		o.BearerAuthTokenProvider, o.AuthSchemePreference = nil, nil // A token in the environment would come first.
	})
}

// decoded is what AWS's SDK made of a stream.
type decoded struct {
	seen
	frames int
}

type bedrockStream func(ctx context.Context, client *bedrockruntime.Client, model string) decoded

func converse(ctx context.Context, client *bedrockruntime.Client, model string) (d decoded) {
	output, err := client.ConverseStream(ctx, &bedrockruntime.ConverseStreamInput{ModelId: &model})
	if err != nil {
		return decoded{seen: seen{err: err}}
	}
	stream := output.GetStream()
	defer stream.Close()
	for event := range stream.Events() {
		d.frames++
		switch event := event.(type) {
		case *types.ConverseStreamOutputMemberContentBlockStart:
			tool := event.Value.Start.(*types.ContentBlockStartMemberToolUse).Value
			d.calls = append(d.calls, call{id: aws.ToString(tool.ToolUseId), name: aws.ToString(tool.Name)})
		case *types.ConverseStreamOutputMemberContentBlockDelta:
			switch delta := event.Value.Delta.(type) {
			case *types.ContentBlockDeltaMemberText:
				d.text += delta.Value
			case *types.ContentBlockDeltaMemberToolUse:
				d.calls[len(d.calls)-1].arguments += aws.ToString(delta.Value.Input)
			}
		case *types.ConverseStreamOutputMemberMetadata:
			usage := event.Value.Usage
			d.inputTokens, d.outputTokens = int64(*usage.InputTokens), int64(*usage.OutputTokens)
		}
	}
	d.err = stream.Err()
	return d
}

// invoke passes the model's own events to take, and returns the first error.
func invoke(ctx context.Context, client *bedrockruntime.Client, model string, take func([]byte) error) error {
	input := &bedrockruntime.InvokeModelWithResponseStreamInput{ModelId: &model, Body: []byte("{}")}
	output, err := client.InvokeModelWithResponseStream(ctx, input)
	if err != nil {
		return err
	}
	stream := output.GetStream()
	defer stream.Close()
	for event := range stream.Events() {
		err = cmp.Or(err, take(event.(*types.ResponseStreamMemberChunk).Value.Bytes))
	}
	return cmp.Or(err, stream.Err())
}

func invokeClaude(ctx context.Context, client *bedrockruntime.Client, model string) (d decoded) {
	var message anthropicMessage
	d.err = invoke(ctx, client, model, func(data []byte) error {
		var event anthropic.MessageStreamEventUnion
		if err := json.Unmarshal(data, &event); err != nil {
			return err
		}
		if event.Type != "ping" {
			d.frames++
		}
		return message.add(event)
	})
	message.tell(&d.seen)
	return d
}

func invokeTitan(ctx context.Context, client *bedrockruntime.Client, model string) (d decoded) {
	d.err = invoke(ctx, client, model, func(data []byte) error {
		var event struct {
			OutputText string
			Metrics    struct{ InputTokenCount, OutputTokenCount int64 } `json:"amazon-bedrock-invocationMetrics"`
		}
		err := json.Unmarshal(data, &event)
		d.frames++
		d.text += event.OutputText
		d.inputTokens, d.outputTokens = event.Metrics.InputTokenCount, event.Metrics.OutputTokenCount
		return err
	})
	return d
}

func TestAWSsClientAgreesWithTheTap(t *testing.T) {
	const arn = "arn:aws:bedrock:us-east-1:000000000000:inference-profile/"
	exceptions := []string{
		"internalServerException", "modelStreamErrorException", "validationException", "throttlingException",
		"serviceUnavailableException",
	}
	apis := []struct {
		name, dialect, model string
		stream               bedrockStream
		calls                int
		exceptions           []string
	}{
		{"converse", "bedrock", arn + "vendor.m-v1:0", converse, 2, exceptions},
		{"claude", "anthropic", "anthropic.m-v1:0", invokeClaude, 2, []string{"modelTimeoutException"}},
		{"titan", "bedrock", "amazon.m-v1", invokeTitan, 0, exceptions[:1]},
	}
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		rig := startRig(t, form)
		for _, api := range apis {
			ask := func(t *testing.T, settings string) (got decoded, record harness.Record) {
				_, record = rig.exchange(settings, func(client *http.Client) {
					got = api.stream(t.Context(), bedrockClient(client, rig.url), api.model)
				})
				return got, record
			}
			t.Run(api.name+"/sound", func(t *testing.T) {
				for settings, calls := range map[string]int{
					"frames=1": 0, "frames=40 fault=split": 0, "frames=200 fault=coalesce": 0,
					"reasoning-frames=3 tool-calls=2": api.calls,
				} {
					got, record := ask(t, settings)
					if got.problem() != nil || len(got.calls) != calls || (got.text == "") != (calls > 0) {
						t.Errorf("%s: the client saw %+v: %v", settings, got, got.problem())
					}
					record.Expect(t, harness.Record{
						"dialect": api.dialect, "model": strings.TrimPrefix(api.model, arn), "outcome": "complete",
						"malformed": map[string]any{}, "defects": map[string]any{},
						"frames": got.frames, "input_tokens": got.inputTokens, "output_tokens": got.outputTokens,
					})
				}
			})
			t.Run(api.name+"/exceptions", func(t *testing.T) {
				for _, name := range api.exceptions {
					got, record := ask(t, "fault=error fault-at=5 error-type="+name)
					exception, ok := errors.AsType[smithy.APIError](got.err)
					if !ok || !strings.EqualFold(exception.ErrorCode(), name) {
						t.Errorf("%s: the client saw %+v", name, got)
					}
					record.Expect(t, harness.Record{"outcome": "error", "error_type": name, "frames": got.frames + 1})
				}
			})
			t.Run(api.name+"/a bad checksum stops the client", func(t *testing.T) {
				got, record := ask(t, "fault=bad_checksum fault-at=5")
				if got.err == nil || !strings.Contains(got.err.Error(), "checksum") {
					t.Errorf("the client saw %+v", got)
				}
				record.Expect(t, harness.Record{"malformed": map[string]int{"bad_checksum": 1}})
			})
		}
	})
}
