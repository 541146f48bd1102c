package extproc

import (
	"strings"
	"testing"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

func TestTheZeroConfigWorks(t *testing.T) {
	e := serve(t, func(_ *fixture, c *Config) { *c = Config{} }).begin(false, "")
	e.tell(body(word, false))
	e.tell(body("data: [DONE]\n\n", true))
	e.expectRelease()
}

func TestTheCallbackCannotHoldUpAStream(t *testing.T) {
	called, freed := make(chan struct{}), make(chan struct{})
	records := 0
	f := serve(t, func(_ *fixture, c *Config) {
		c.OnRecord = func(r record.Record) {
			records++
			if r.RequestID == "first" {
				close(called)
				<-freed
				panic("a bug of the caller's")
			}
		}
	})
	f.begin(false, "first").tell(body("data: [DONE]\n\n", true))
	f.expectEnd(record.Complete, "")
	<-called
	for range maxQueuedRecords {
		f.server.callback.add(&record.Record{})
	}
	f.begin(false, "dropped").tell(body("data: [DONE]\n\n", true))
	f.expectEnd(record.Complete, "")
	f.expectLimit(telemetry.LimitRecordsQueue)

	close(freed)
	f.server.Shutdown(t.Context())
	if records != 1+maxQueuedRecords || !strings.Contains(f.log.String(), "panic") {
		t.Errorf("the callback got %d records, and the log is %q", records, f.log.String())
	}
}
