package wiretext

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNamesAreKept(t *testing.T) {
	for _, name := range []string{
		"meta-llama/Llama-3.1-8B", "llama3:8b", "ft:gpt-4o-2024-08-06:org::9AbCdEfG", "@cf/vendor/small-8b-instruct",
		"claude-3-5-sonnet@20240620", "claude-sonnet-4[1m]", "us.amazon.nova-micro-v1:0", "Meta Llama 3.1 8B Instruct",
		`C:\models\Phi-3 mini Q4_K_M.gguf`, "/hub/models--a--b/snapshots/0e9e39f249a16976918f6564b8830bc894c89659",
		"通义千问-7B", "ask-model", "flan-task-sk-large", "Too Many Requests", "ProvisionedThroughputExceededException",
		"AllocationQuota.FreeTierOnly_exceeded_429", "-32001", "function_call_filter: MALFORMED_FUNCTION_CALL",
		"gpt-4o-2024-08-06.ft-0e9e39f249a16976918f6564b8830bc8-support", "gpt://b1g8abc2de3fg4hi5jk6/yandexgpt/latest",
		"/mlflow/1/0e9e39f249a16976918f6564b8830bc8/artifacts/model", "runs:/0e9e39f249a16976918f6564b8830bc8/model",
		"vendor/small:0e9e39f249a16976918f6564b8830bc894c89659", "small-7b@iq4_xs.gguf", "Meta Llama 3.1 8B Instruct Turbo",
		"Gemini 2.5 Flash Lite (Preview)", "ИИ-ассистент-поддержки", "通义千问-旗舰版-长文本-最新快照",
	} {
		if got := Name(name); got != name {
			t.Errorf("Name(%q) = %q", name, got)
		}
	}
}

func TestKeysAndSentencesAreNoNames(t *testing.T) {
	for _, text := range []string{
		"sk-1234", "invalid_key:sk-madeup-7Qx2Lm9Zt4Vb8Nc3Rd6Hy1Kw5Pf0Sg", "AKIAMADEUPMADEUPMADE", "Bearer abc",
		"0e9e39f249a16976918f6564b8830bc8", "0e9e39f2-49a1-6976-918f-6564b8830bc8", "eyJhbGciOi.e30.abc",
		"someone@example.com", "https://user:secret@example.com/m", "Write about the overdue fees", "Hello, world",
		"It broke.", "card 4111 1111 1111 1111", "why?", "请给港务长写一封关于逾期停泊费用的信", "a\nb", "\xff", "<b>", strings.Repeat("a-", 200),
		"someone@163.example", "jörg@müller.example", "postgres://admin:secret@10.0.0.5/db", "api-key-sk-1234", "SK-1234",
		"vendor/0e9e39f249a16976918f6564b8830bc894c89659", "4111-1111-1111-1111", "Send the 2.5 tonnes to Brest",
		"Jo Bloggs 12 Harbour Street", "Напиши письмо о просроченных сборах", "请给港务长写一封信,关于逾期停泊费用",
	} {
		if got := Name(text); got != "" {
			t.Errorf("Name(%q) = %q", text, got)
		}
	}
}

func TestRandomKeysAreNoNames(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, alphabet := range []string{
		"0123456789abcdef", "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
	} {
		for range 1000 {
			key := []byte("key_")
			for range 32 {
				key = append(key, alphabet[random.IntN(len(alphabet))])
			}
			if Name(string(key)) != "" {
				t.Errorf("%s passes for a name", key)
			}
		}
	}
}

func TestLongNameIsCut(t *testing.T) {
	path := strings.Repeat("/models", 30)
	if got := Name(path); got != path[:MaxBytes] {
		t.Errorf("got %q", got)
	}
}
