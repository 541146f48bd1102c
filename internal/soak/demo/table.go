package demo

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// printTable reports whether every count is as configured and every time was measured.
func printTable(out io.Writer, metrics gateway.Metrics) bool {
	_, _ = fmt.Fprintf(out, "\nRead back from ssetap's /metrics: %d requests of each kind; times are means.\n\n",
		requestsPerScene)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "TRAFFIC\tMEASURE\tCONFIGURED\t  MEASURED\tMETRIC")
	agree := true
	for _, s := range scenes() {
		name := s.name
		for _, r := range s.rows {
			value, found := r.measure(metrics, s.name)
			measured, remark := r.format(value), ""
			if !found {
				measured = "none"
			}
			if !found || !r.timed && value != r.configured {
				agree, remark = false, "  <- differs"
			}
			_, _ = fmt.Fprintf(table, "%s\t%s\t%10s\t%10s\tssetap_%s%s\n",
				name, r.what, r.format(r.configured), measured, r.metric, remark)
			name = ""
		}
	}
	_ = table.Flush()
	return agree
}

func (r row) format(value float64) string {
	if r.timed {
		return fmt.Sprintf("%.1f ms", value*1000)
	}
	return fmt.Sprintf("%.0f", value)
}
