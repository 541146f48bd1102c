package run

import (
	"cmp"

	"github.com/ssetap/ssetap/internal/soak/refclient"
	"github.com/ssetap/ssetap/sse/record"
)

// accountOf puts a record in the terms that the mock and the client use, where a skip reason is an outcome too.
func accountOf(r record.Record) refclient.Account {
	return refclient.Account{
		Outcome: cmp.Or(string(r.Outcome), string(r.Skipped)), Frames: int(r.Frames), OutputFrames: int(r.OutputFrames),
		Malformed: byName(r.Malformed), Defects: byName(r.Defects),
		InputTokens: countOf(r.InputTokens), OutputTokens: countOf(r.OutputTokens),
	}
}

func byName[Name ~string](table map[Name]int64) map[string]int {
	converted := map[string]int{}
	for name, n := range table {
		converted[string(name)] = int(n)
	}
	return converted
}

func countOf(reported *int64) int {
	if reported == nil {
		return 0
	}
	return int(*reported)
}
