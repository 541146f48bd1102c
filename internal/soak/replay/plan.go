package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"
	"unique"

	"github.com/ssetap/ssetap/internal/soak/load"
	"github.com/ssetap/ssetap/internal/soak/results"
	"github.com/ssetap/ssetap/internal/soak/workload"
	"github.com/ssetap/ssetap/internal/summary/stored"
	"github.com/ssetap/ssetap/sse/record"
)

const (
	// maxRequests bounds the requests, which are all held in memory to be sorted.
	maxRequests = 1_000_000
	// maxPause bounds the wait between two requests. A longer one comes from a stray record, or a file of another day.
	maxPause = 24 * time.Hour
	// maxReasons bounds the reasons for not replaying a record, since some are named after its dialect.
	maxReasons = 50
)

// Why a record is not replayed. There is also api_DIALECT, for an API that the client does not speak.
const (
	notRecord   = "not_a_record"
	notModel    = "not_model"
	backendSide = "backend_side"
	webSocket   = "websocket"
	noStart     = "no_start_time"
	noModel     = "no_model"
	tooLong     = "too_many_tokens"
)

// Options say how to replay.
type Options struct {
	Speed float64 // At 2, the requests start twice as fast. What each client does is not sped up.
	Model string  // For the records that name none. If it is empty, they are not replayed.
}

// Read makes the schedule of these files, which it reads as `ssetap report` does.
func Read(ctx context.Context, names []string, o Options) (*Schedule, error) {
	sources, err := stored.Files(names, os.Stdin)
	if err != nil {
		return nil, err
	}
	p := &planner{Options: o, skipped: map[string]int{}}
	input, err := stored.Read(ctx, sources, nil, p.add)
	if err != nil {
		return nil, err
	}
	s, err := p.schedule()
	if err != nil {
		return nil, err
	}
	s.Notes = input.Notes
	s.LeftOut = results.Sum(s.Skipped) - s.Skipped[notModel] - s.Skipped[backendSide]
	if n := s.Skipped[noModel]; n > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%d records name no model; --model names one for them", n))
	}
	if input.SkippedLines > 0 {
		s.Skipped[notRecord] = input.SkippedLines
	}
	return s, nil
}

// planner takes records in any order, and makes a Schedule of them.
type planner struct {
	Options
	drafts  []draft
	skipped map[string]int
	tooMany bool
}

func (p *planner) add(r *record.Record) {
	model := cmp.Or(r.RequestModel, r.Model, p.Model)
	switch {
	case r.Side == record.Backend: // The client's side has a record of the same request.
		p.skip(backendSide)
	case r.NotModel || r.IsFeed():
		p.skip(notModel)
	case r.Transport == record.WebSocket:
		p.skip(webSocket)
	case r.StartedAt.IsZero():
		p.skip(noStart)
	case model == "":
		p.skip(noModel)
	case max(count(r.InputTokens), count(r.OutputTokens), int(r.OutputFrames)) > workload.MaxTokens:
		p.skip(tooLong)
	case len(p.drafts) == maxRequests:
		p.tooMany = true
	default:
		p.drafts = append(p.drafts, newDraft(r, unique.Make(model).Value()))
	}
}

func (p *planner) skip(reason string) {
	if p.skipped[reason] == 0 && len(p.skipped) >= maxReasons {
		reason = "other"
	}
	p.skipped[reason]++
}

func (p *planner) schedule() (*Schedule, error) {
	if p.tooMany {
		return nil, fmt.Errorf("there are more than %d requests: replay a part of the records", maxRequests)
	}
	// Records are stored in the order of their ends.
	slices.SortStableFunc(p.drafts, func(a, b draft) int { return a.startedAt.Compare(b.startedAt) })
	typical, spoken := typicalRequests(p.drafts), load.APIs()

	s := &Schedule{prefixSeed: rand.Uint64()}
	replayed := p.drafts[:0]
	for _, d := range p.drafts {
		r, guessed := d.complete(typical[d.Model])
		if !slices.Contains(spoken, r.API) {
			p.skip("api_" + r.API)
			continue
		}
		if len(s.Requests) == 0 {
			s.From, s.Until = d.startedAt, d.startedAt
		}
		if d.startedAt.Sub(s.Until).Seconds()/p.Speed > maxPause.Seconds() {
			return nil, fmt.Errorf("no request starts between %s and %s, and the replay would wait for over a day: "+
				"leave out the records on one side, or raise --speed",
				s.Until.Format(time.RFC3339), d.startedAt.Format(time.RFC3339))
		}
		s.Until = d.startedAt
		r.At = time.Duration(float64(d.startedAt.Sub(s.From)) / p.Speed)
		s.Requests = append(s.Requests, r)
		replayed = append(replayed, d)
		if guessed {
			s.Guessed++
		}
	}
	s.Planned, s.Skipped, s.Recorded = len(s.Requests), p.skipped, sumUp(replayed)
	if s.Planned == 0 {
		return nil, nothingToReplay(p.skipped)
	}
	return s, nil
}

func nothingToReplay(skipped map[string]int) error {
	switch {
	case len(skipped) == 0:
		return errors.New("there is no record")
	case skipped[noModel] > 0:
		return fmt.Errorf("no record can be replayed (%s); --model names one for the records that have none",
			results.List(skipped))
	}
	return fmt.Errorf("no record can be replayed (%s)", results.List(skipped))
}
