package stored

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"net/http"

	"github.com/klauspost/compress/s2"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/sse/record"
)

// The limits of the join of causes. A held record takes about 200 bytes, and a cause line about 60.
const (
	maxHeldBytes  = 128 << 20
	maxCauseLines = 2_000_000
	// maxCauseKinds limits the cause lines that differ in more than their key. Each takes about 1 KiB.
	maxCauseKinds = 50_000
)

// causeJoin completes records by the cause lines that other taps wrote. Either may come first, so the records that
// lack a cause are held, compressed, until the input ends.
type causeJoin struct {
	// lines holds cause lines by the hash of their key. Lines that say the same share one Record, found in kinds.
	lines map[uint64]*record.Record
	kinds map[string]*record.Record
	seed  maphash.Seed

	held       bytes.Buffer
	compressor *s2.Writer
	// overflowed reports that a limit was reached.
	overflowed bool
}

func newCauseJoin() *causeJoin {
	j := &causeJoin{lines: map[uint64]*record.Record{}, kinds: map[string]*record.Record{}, seed: maphash.MakeSeed()}
	j.compressor = s2.NewWriter(&j.held, s2.WriterConcurrency(1))
	return j
}

func (j *causeJoin) addLine(line *record.Record) {
	kind := fmt.Sprintf("%d %q %q", line.Status, line.Labels, []string{
		string(line.AbortCause), string(line.ErrorSource), line.GatewayReason, line.Upstream, line.Cluster,
	})
	if len(j.lines) == maxCauseLines || j.kinds[kind] == nil && len(j.kinds) == maxCauseKinds {
		j.overflowed = true
		return
	}
	if j.kinds[kind] == nil {
		j.kinds[kind] = new(*line)
	}
	j.lines[maphash.String(j.seed, line.LogKey)] = j.kinds[kind]
}

// hold reports whether it has kept a record, which release will then give back.
func (j *causeJoin) hold(r *record.Record) bool {
	if r.LogKey == "" {
		return false
	}
	if j.held.Len() > maxHeldBytes {
		j.overflowed = true
		return false
	}
	return json.NewEncoder(j.compressor).Encode(r) == nil
}

// release gives back the held records, and returns how many of them a cause line completed.
func (j *causeJoin) release(take func(*record.Record)) (completed int, err error) {
	if err := j.compressor.Close(); err != nil {
		return 0, err
	}
	for r, err := range record.Read(s2.NewReader(&j.held)) {
		if err != nil {
			return completed, fmt.Errorf("reading the records that waited for a cause: %w", err)
		}
		if line := j.lines[maphash.String(j.seed, r.LogKey)]; line != nil {
			complete(&r, line)
			completed++
		}
		take(&r)
	}
	return completed, nil
}

// complete makes a record what it would have been if its own tap had got the access-log entry.
func complete(r, line *record.Record) {
	r.LogKey = ""
	r.AbortCause = cmp.Or(line.AbortCause, r.AbortCause)
	r.GatewayReason = line.GatewayReason
	if r.Outcome == "" {
		completeUnanswered(r, line)
	}
	// The tap's limits are not stored, so its verdict stands only as far as the new state bears it out.
	r.State, _ = record.Judge(r, nil)
	r.SLO = summary.Verdict(r)
}

// completeUnanswered adds what only the access log knows of a request that had no stream.
func completeUnanswered(r, line *record.Record) {
	r.Upstream = cmp.Or(r.Upstream, line.Upstream)
	r.Cluster = cmp.Or(r.Cluster, line.Cluster)
	r.ErrorSource = line.ErrorSource
	for name, value := range line.Labels {
		if r.Labels == nil {
			r.Labels = map[string]string{}
		}
		r.Labels[name] = cmp.Or(r.Labels[name], value)
	}
	if r.Skipped == record.NoResponse && line.Status >= http.StatusBadRequest {
		r.Skipped = record.HTTPError
		r.Status = line.Status
	}
	// A cause line always has a cause, but an error that cut nothing short has none.
	if r.Skipped == record.HTTPError && (line.AbortCause == "" || line.AbortCause == record.OtherCause) {
		r.AbortCause = ""
	}
}
