package cli

import (
	"errors"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

type grammar struct {
	Judge   judge `cmd:""`
	Version kong.VersionFlag
}

type judge struct {
	Result string `arg:""`
}

func (j *judge) Run() error {
	return map[string]error{"bad": ErrVerdict, "broken": errors.New("one\ntwo")}[j.Result]
}

func TestStatusesAndMessages(t *testing.T) {
	version = "v1.2.3"
	t.Cleanup(func() { version = "" })
	for _, c := range []struct {
		args, out, log string
		status         int
	}{
		{args: "judge good"},
		{args: "judge bad", status: 1},
		{args: "judge broken", log: "tool: one; two\n", status: 2},
		{args: "--version", out: "v1.2.3\n"},
	} {
		var out, log strings.Builder
		status := Run(t.Context(), &grammar{}, strings.Fields(c.args), &out, &log, kong.Name("tool"))
		if status != c.status || out.String() != c.out || log.String() != c.log {
			t.Errorf("got status %d, %q and %q, want %+v", status, &out, &log, c)
		}
	}
}
