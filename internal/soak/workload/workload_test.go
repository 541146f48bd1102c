package workload

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/ssetap/ssetap/internal/soak/load"
)

func read(t *testing.T, name, content string) ([]Prompt, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadPrompts(path)
}

func littleEndian(text string) string {
	encoded := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestEveryWayToSaveTwoPrompts(t *testing.T) {
	want := []Prompt{Ask("Café?"), Ask("Why")}
	for name, content := range map[string]string{
		"plain.txt":      "Café?\nWhy",
		"windows.txt":    "\ufeffCafé?\r\n\r\n  Why \r\n",
		"old-mac.txt":    "Café?\rWhy\r",
		"powershell.txt": littleEndian("Café?\r\nWhy\r\n"),
		"keys.jsonl":     `{"prompt":"Caf\u00e9?","id":1}` + "\n\n" + `{"Text":"Why","max_tokens":null}`,
		"misnamed.txt":   `{"question":"Café?"}` + "\n" + `{"instruction":"Why","input":""}`,
		"strings.jsonl":  `"Café?"` + "\n" + `"Why"`,
		"indented.json":  "[\n {\n  \"input\": \"Café?\"\n },\n {\"turns\": [\"Why\"]}\n]\n",
		"batch.jsonl": `{"custom_id":"1","body":{"messages":[{"role":"user","content":"Café?"}]}}` + "\n" +
			`{"messages":[{"role":"user","content":[{"type":"text","text":"Why"}]}]}`,
		"sharegpt.json": `[{"conversations":[{"from":"human","value":"Café?"},{"from":"gpt","value":"Yes"}]},"Why"]`,
	} {
		if got, err := read(t, name, content); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v", name, got, err)
		}
	}
}

func TestAConversationKeepsItsTurnsAndItsLength(t *testing.T) {
	got, err := read(t, "p.jsonl", `{"system":"S","output_length":9.0,"messages":[{"role":"user","content":"A"},`+
		`{"role":"assistant","content":"B"},{"role":"user","content":"C"},{"role":"assistant","content":"D"}]}
		{"instruction":"Shorten","input":"this"}`)
	want := []Prompt{{MaxTokens: 9, Messages: []load.Message{
		{Role: load.System, Text: "S"}, {Role: load.User, Text: "A"}, {Role: load.Assistant, Text: "B"}, {Role: load.User, Text: "C"},
	}}, Ask("Shorten\n\nthis")}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestABadFileIsRefusedByLineAndCause(t *testing.T) {
	const good = `{"prompt":"SECRET"}` + "\n\n"
	for _, c := range []struct{ name, content, want string }{
		{"p.jsonl", good + `{"prompt":"SECRET` + "\n" + good, "line 3: this is not valid JSON"},
		{"p.jsonl", good + `{"prompt":"SECRET"`, "line 3: this is not valid JSON"},
		{"p.jsonl", good + "}\n" + good, "line 3: this is not valid JSON"},
		{"p.txt", `{'prompt': 'SECRET'}`, "line 1: this is not valid JSON"},
		{"p.json", "[\n\"a\",\n7]", "line 3: a prompt is a string or an object"},
		{"p.json", `["a"`, "line 1"},
		{"p.jsonl", good + `{"query":"SECRET"}`, `line 3: there is no prompt: it has the keys ["query"]`},
		{"p.jsonl", good + `{"prompt":" "}`, "line 3: prompt: the user says nothing"},
		{"p.jsonl", good + `{"prompt":[1,2]}`, "line 3: prompt: message 1: there is no text"},
		{"p.jsonl", good + `{"prompt":"SECRET","max_tokens":0}`, "line 3: max_tokens must be a whole number"},
		{"p.jsonl", good + `{"messages":[{"role":"tool","content":"SECRET"}]}`, `line 3: messages: message 1: the role is "tool"`},
		{"p.jsonl", `{"messages":[{"role":"user","content":[{"type":"image_url"}]}]}`, "line 1: messages: message 1: a part is not text"},
		{"p.txt", "SECRET\nCaf\xe9\n", "line 2: this is not UTF-8"},
		{"p.csv", "prompt,length\nSECRET,3\n", "a table is not read"},
		{"p.txt", " \n\n", "holds no prompt"},
	} {
		_, err := read(t, c.name, c.content)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: got %v, want %q", c.content, err, c.want)
		}
	}
}

func mix(t *testing.T, text string) Mix {
	t.Helper()
	m, err := ParseMix(text)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestTheMixHasItsSharesAndDistinctPrefixes(t *testing.T) {
	w := Workload{
		Prompts: []Prompt{Ask("Go")}, InputTokens: Range{10, 20}, OutputTokens: Range{5, 8},
		ToolCalls: 0.4, HangUps: 0.1, Seed: 1,
	}
	w.APIs = mix(t, "chat=3,completions")
	w.Models = mix(t, "org/big:8b=9,small")
	const requests = 4000
	shares, prefixes := map[string]float64{}, map[string]bool{}
	inputs, outputs := map[int]bool{}, map[int]bool{}
	for number := range int64(requests) {
		c := w.Choose(number)
		words := strings.Fields(c.Messages[0].Text)
		prefixes[strings.Join(words[:10], " ")], inputs[len(words)-1], outputs[c.MaxTokens] = true, true, true
		for name, is := range map[string]bool{c.API: true, c.Model: true, c.API + " with a tool": c.Tool, "hangs up": c.LeaveAt > 0} {
			if is {
				shares[name] += 1.0 / requests
			}
		}
		if again := w.Choose(number); again.API != c.API || again.MaxTokens != c.MaxTokens || again.LeaveAt != c.LeaveAt {
			t.Fatalf("the seed does not decide request %d", number)
		}
	}
	for name, want := range map[string]float64{
		"chat": 0.75, "completions": 0.25, "chat with a tool": 0.3, "completions with a tool": 0, "hangs up": 0.1,
		"org/big:8b": 0.9, "small": 0.1,
	} {
		if math.Abs(shares[name]-want) > 0.02 {
			t.Errorf("%s: %.3f, want %v", name, shares[name], want)
		}
	}
	if len(prefixes) != requests || len(inputs) != 11 || !inputs[10] || !inputs[20] || len(outputs) != 4 || !outputs[5] || !outputs[8] {
		t.Errorf("%d prefixes, input lengths %v, output lengths %v", len(prefixes), inputs, outputs)
	}
}

func TestTheWarmUpTakesPromptsFromTheEnd(t *testing.T) {
	w := Workload{Prompts: []Prompt{Ask("a"), Ask("b"), Ask("c")}}
	w.APIs, w.Models = mix(t, "chat"), mix(t, "m")
	var got []string
	for _, number := range []int64{-1, -2, 0, 1, 2, 3} {
		got = append(got, w.Choose(number).Messages[0].Text)
	}
	if strings.Join(got, "") != "cbabca" || w.Repeats(3) || !w.Repeats(4) {
		t.Errorf("got %s", got)
	}
}
