package envoy

import (
	"io"

	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

// Check reads Envoy's configuration in any form that `ssetap check` takes, and writes each trap that it finds
// to out, with the field and the fix. A file with no ssetap filter has traps too: what to add and where.
// The error is one line, and means that the input could not be checked.
func Check(input []byte, out io.Writer) (traps int, err error) {
	shipped := envoycheck.Shipped{Observing: Observing, Stamped: Stamped, BackendFilter: BackendFilter}
	report, err := envoycheck.Check([]envoycheck.File{{Data: input}}, envoycheck.Options{Shipped: shipped})
	if err != nil {
		return 0, err
	}
	return report.Traps, report.WriteText(out)
}
