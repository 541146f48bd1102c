package demo

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/sse/record"
)

const endedCounter = "ssetap_requests_ended_total"

// printStates reports whether the counter and the records both have every scene's requests in the scene's state, and
// no others.
func printStates(out io.Writer, metrics gateway.Metrics, records []record.Record) bool {
	_, _ = fmt.Fprintf(out, "\nEach request ends in one state, which is in %s and in its record.\n\n", endedCounter)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "STATE\tSENT\tCOUNTED\tRECORDED\tTRAFFIC")
	agree := true
	for _, state := range record.States() {
		counted, recorded := int(metrics.Sum(endedCounter, "state", string(state))), 0
		byModel := map[string]int{}
		for _, r := range records {
			if r.State == state {
				recorded++
				byModel[r.RequestModel]++
			}
		}

		sent, same := 0, true
		var names []string
		for _, s := range scenes() {
			if s.state != state {
				continue
			}
			sent += s.requests()
			names = append(names, s.name)
			ofScene := int(metrics.Sum(endedCounter, "state", string(state), "request_model", s.name))
			same = same && ofScene == s.requests() && byModel[s.name] == s.requests()
		}
		remark := ""
		if !same || counted != sent || recorded != sent {
			agree, remark = false, "  <- differs"
		}
		_, _ = fmt.Fprintf(table, "%s\t%4d\t%7d\t%8d\t%s%s\n",
			state, sent, counted, recorded, strings.Join(names, ", "), remark)
	}
	_ = table.Flush()
	return agree
}
