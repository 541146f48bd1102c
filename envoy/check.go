package envoy

import (
	"io"

	"github.com/ssetap/ssetap/internal/tap/envoycheck"
)

// Check reads an Envoy bootstrap or config dump, in YAML or JSON, and writes each trap that it finds
// to out, with the field and the fix. A file with no ssetap filter has traps too: what to add and where.
// The error is one line, and means that the input could not be checked.
func Check(input []byte, out io.Writer) (traps int, err error) {
	return envoycheck.Check(input, Observing, out)
}
