package metrics

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/internal/telemetry/linequeue"
	"github.com/ssetap/ssetap/sse/record"
)

// maxRecordBytes is how much may wait for a slow reader: about 12,000 records.
const maxRecordBytes = 8 << 20

type records struct {
	queue *linequeue.Queue
	lost  func(error)
}

func newRecords(s *reporter) *records {
	var full, failed sync.Once
	lost := func(err error) {
		s.LimitHit(telemetry.LimitRecordsQueue)
		const counted = `; ssetap_limit_hits_total{limit="records_queue"} counts the lost ones`
		if err == nil {
			full.Do(func() { s.config.Log.Warn("records are not being read fast enough" + counted) })
		} else {
			failed.Do(func() { s.config.Log.Error("records cannot be written"+counted, "error", err) })
		}
	}
	return &records{linequeue.New(s.config.Records, maxRecordBytes, lost), lost}
}

func (r *records) write(ended *record.Record) {
	if err := json.NewEncoder(r.queue).Encode(ended); err != nil {
		r.lost(err)
	}
}

func (r *records) close(ctx context.Context) error {
	if r.queue.Close(ctx) != nil {
		return errors.New("the last records were not read in time")
	}
	return nil
}
