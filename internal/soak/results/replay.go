package results

import (
	"fmt"
	"strconv"
	"time"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
)

// LateAfter is how long after its moment a replayed request may be sent, and still count as on time.
const LateAfter = 100 * time.Millisecond

// Replay is what the records told, and how well the client kept to it.
type Replay struct {
	From     time.Time        `json:"from"` // The recorded start of the first request, and that of the last.
	Until    time.Time        `json:"until"`
	Planned  int              `json:"planned"`
	Guessed  int              `json:"guessed"`  // Of the planned, those whose record lacked a count or the API.
	Skipped  map[string]int   `json:"skipped"`  // The records that could not be replayed, by reason.
	LeftOut  int              `json:"left_out"` // Of the skipped, those that were a client's request to a model.
	Recorded map[string]Model `json:"recorded"`
	Late     int              `json:"late"`
	Lag      *Figure          `json:"lag,omitempty"` // From each request's moment to when it was sent.
}

// incomplete says how much of the recorded traffic was not sent, or "" if that is negligible.
func (r *Replay) incomplete() string {
	if r == nil || float64(r.LeftOut) <= Negligible*float64(r.Planned+r.LeftOut) {
		return ""
	}
	return fmt.Sprintf("%d of %d recorded requests could not be replayed", r.LeftOut, r.Planned+r.LeftOut)
}

// fellBehind says by how much the client itself was late, or "" if that is negligible.
func (r *Replay) fellBehind() string {
	if r == nil || r.Lag == nil || r.Lag.Max == nil || float64(r.Late) <= Negligible*float64(r.Lag.Count) {
		return ""
	}
	return fmt.Sprintf("The client fell behind the schedule: it sent %d of %d requests late, by up to %s",
		r.Late, r.Lag.Count, units.Seconds(*r.Lag.Max))
}

// replayTable sets each model's replayed figures under its recorded ones.
func (s *Summary) replayTable() summary.Table {
	if s.Replay == nil {
		return summary.Table{}
	}
	var rows []modelRow
	for _, name := range busiestFirst(s.Replay.Recorded) {
		rows = append(rows, modelRow{name + ", recorded", s.Replay.Recorded[name]})
		rows = append(rows, modelRow{name + ", replayed", s.Overall.Models[name]})
	}
	t := tableOfModels("Recorded and replayed, by model", rows)
	t.Remark = "Recorded times are ssetap's, at the gateway. Replayed ones are the client's, and include the network."
	return t
}

func (r *Replay) scheduleTable() summary.Table {
	t := summary.Table{Title: "Schedule of the replay", Prose: true}
	if r == nil {
		return t
	}
	from, until := r.From.UTC().Format(time.DateTime), r.Until.UTC().Format(time.DateTime)
	t.Add(summary.Plain, "Recorded", from+" to "+until+" UTC")
	t.Add(summary.Plain, "Requests", strconv.Itoa(r.Planned))
	t.Add(summary.Plain, "Completed from their model's other records", strconv.Itoa(r.Guessed))
	t.Add(badIf(r.incomplete() != ""), "Records not replayed", List(r.Skipped))
	if r.Lag != nil && r.Lag.Max != nil {
		t.Add(badIf(r.fellBehind() != ""), fmt.Sprint("Sent over ", LateAfter, " late"),
			fmt.Sprintf("%d; the longest delay was %s", r.Late, units.Seconds(*r.Lag.Max)))
	}
	return t
}
