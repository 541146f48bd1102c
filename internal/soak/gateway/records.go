package gateway

import (
	"io"

	"github.com/ssetap/ssetap/sse/record"
)

// readRecords returns a writer for a tap's standard output, and calls deliver for each record in it. A line that is
// no record is dropped, and so shows as a missing one. The function finish returns after the last delivery.
func readRecords(deliver func(record.Record)) (output io.Writer, finish func()) {
	reader, writer := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for r, err := range record.Read(reader) {
			if err == nil {
				deliver(r)
			}
		}
	}()
	return writer, func() {
		_ = writer.Close()
		<-done
	}
}
