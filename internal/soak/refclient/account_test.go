package refclient

import (
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

const (
	token  = `data: {"choices":[{"delta":{"content":"a"}}]}` + "\n\n"
	finish = `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n"
	done   = "data: [DONE]\n\n"
)

func account(body io.Reader) Account { return accountOf(NewReader(body)) }

func accountOf(reader *Reader) Account {
	var tally Tally
	for {
		e, err := reader.Next()
		if err != nil {
			return tally.End(errors.Is(err, io.EOF))
		}
		tally.Read(e)
	}
}

func TestAccounts(t *testing.T) {
	one := func(reason string) map[string]int { return map[string]int{reason: 1} }
	for name, c := range map[string]struct {
		body string
		want Account
	}{
		"complete":                  {token + token + done, Account{Outcome: Complete, Frames: 3, OutputFrames: 2}},
		"BOM and CRLF":              {"\ufeff" + strings.ReplaceAll(token+done, "\n", "\r\n"), Account{Outcome: Complete, Frames: 2, OutputFrames: 1}},
		"no [DONE]":                 {token + finish, Account{Outcome: Complete, Frames: 2, OutputFrames: 1}},
		"no last blank line":        {token + "data: [DONE]", Account{Outcome: Complete, Frames: 2, OutputFrames: 1}},
		"keep-alives":               {": hi\n\ndata:\n\nevent: ping\ndata: {}\n\ndata: {\"type\":\"heartbeat\"}\n\n", Account{Outcome: Truncated}},
		"role only":                 {`data: {"choices":[{"delta":{"role":"assistant","content":""}}]}` + "\n\n", Account{Outcome: Truncated, Frames: 1}},
		"error":                     {`data: {"error":{"type":"x"}}` + "\n\n" + done, Account{Outcome: Error, Frames: 2}},
		"error midframe":            {token[:30] + `data: {"error":{"type":"x"}}` + "\n\n", Account{Outcome: Error, Frames: 1, Malformed: one("invalid_json")}},
		"[DONE] is not Anthropic's": {"event: message_start\n" + `data: {"type":"message_start"}` + "\n\n" + done, Account{Outcome: Truncated, Frames: 2}},
		"null error":                {`data: {"error":null}` + "\n\n" + done, Account{Outcome: Complete, Frames: 2}},
		"two lines":                 {"data: {\"choices\":\ndata: []}\n\n" + token + done, Account{Outcome: Complete, Frames: 3, OutputFrames: 1}},
		"running usage": {
			`data: {"usage":{"prompt_tokens":7,"completion_tokens":1}}` + "\n\n" + `data: {"usage":{"completion_tokens":2}}` + "\n\n",
			Account{Outcome: Truncated, Frames: 2, InputTokens: 7, OutputTokens: 2},
		},
		"invalid UTF-8": {strings.Replace(token, `"a"`, "\"\xff\"", 1) + done, Account{Outcome: Complete, Frames: 2, Malformed: one("invalid_utf8")}},
		"double prefix": {"data: " + token + done, Account{Outcome: Complete, Frames: 2, Malformed: one("double_prefix")}},
		"no separator":  {token[:len(token)-1] + token + done, Account{Outcome: Complete, Frames: 2, Malformed: one("missing_separator")}},
		"not an object": {"data: null\n\n" + done, Account{Outcome: Complete, Frames: 2, Malformed: one("invalid_json")}},
		"stray lines":   {token + "oh\nno\n\n" + done, Account{Outcome: Complete, Frames: 2, OutputFrames: 1, Malformed: one("stray_line")}},
		"cut frame":     {token + token[:20], Account{Outcome: Truncated, Frames: 1, OutputFrames: 1, Malformed: one("unterminated")}},
	} {
		for _, body := range []io.Reader{strings.NewReader(c.body), iotest.OneByteReader(strings.NewReader(c.body))} {
			if got := account(body); !reflect.DeepEqual(got, c.want) {
				t.Errorf("%s: got %+v, want %+v", name, got, c.want)
			}
		}
	}
}

func TestABrokenConnection(t *testing.T) {
	for body, want := range map[string]Account{
		token + token[:20]: {Outcome: Aborted, Frames: 1, OutputFrames: 1},
		token + finish:     {Outcome: Aborted, Frames: 2, OutputFrames: 1},
		token + done:       {Outcome: Complete, Frames: 2, OutputFrames: 1},
	} {
		if got := account(io.MultiReader(strings.NewReader(body), iotest.ErrReader(io.ErrUnexpectedEOF))); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", body, got, want)
		}
	}
}

func TestAnEventHasALimit(t *testing.T) {
	if _, err := NewReader(strings.NewReader("data: " + strings.Repeat("a", MaxEventBytes))).Next(); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestAFailingFinishReasonIsAnError(t *testing.T) {
	for reason, want := range map[string]string{
		"error": Error, "abort": Error, "insufficient_system_resource": Error, "server_timeout": Error,
		"stop": Complete, "length": Complete, "content_filter": Complete, "eos_token": Complete,
	} {
		if got := account(strings.NewReader(token + strings.Replace(finish, "stop", reason, 1) + done)); got.Outcome != want {
			t.Errorf("%s: got %+v, want %s", reason, got, want)
		}
	}
}
