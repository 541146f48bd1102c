package results

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/ssetap/ssetap/internal/summary"
	"github.com/ssetap/ssetap/internal/units"
	"github.com/ssetap/ssetap/sse/record"
)

// The figures of a Model are named as in `ssetap report`. These two are over the successful requests.
const (
	inputTokens  = "input_tokens"
	outputTokens = "output_tokens"
)

// Model is the traffic that asked for one model.
type Model struct {
	Successful int               `json:"successful"`
	Failed     int               `json:"failed"`
	HungUp     int               `json:"hung_up,omitempty"`
	Unknown    int               `json:"unknown,omitempty"`
	Figures    map[string]Figure `json:"figures,omitempty"` // A watch has none.
}

// IsFailure reports whether a request in this state lowers a success rate.
func IsFailure(state record.State) bool {
	return state.IsError() || state == record.Damaged || state == record.GaveUp
}

// AddState counts requests as ssetap judged them.
func (m *Model) AddState(state record.State, n int) {
	switch {
	case IsFailure(state):
		m.Failed += n
	case state == record.Left:
		m.HungUp += n
	case state == record.OK, state == record.Slow:
		m.Successful += n
	default:
		m.Unknown += n
	}
}

func (m *Model) addCounts(other Model) {
	m.Successful += other.Successful
	m.Failed += other.Failed
	m.HungUp += other.HungUp
	m.Unknown += other.Unknown
}

// Requests counts them all.
func (m Model) Requests() int { return m.Successful + m.Failed + m.HungUp + m.Unknown }

func (m Model) success() string {
	judged := m.Successful + m.Failed
	if judged == 0 {
		return summary.Absent
	}
	return units.Percent(float64(m.Successful)/float64(judged)) + besideShare(m.Unknown, m.Requests())
}

// modelName names the requests whose model is not known, too.
func modelName(name string) string {
	if name == "" {
		return "(not known)"
	}
	return name
}

// busiestFirst returns the names of the models by their requests.
func busiestFirst(models map[string]Model) []string {
	requests := map[string]int{}
	for name, m := range models {
		requests[name] = m.Requests()
	}
	return ByCount(requests)
}

// modelColumn is one statistic of a Model's figures.
type modelColumn struct {
	title, figure, statistic string
	format                   func(float64) string
}

var modelColumns = []modelColumn{
	{"TTFT p50", summary.FirstOutput.Name(), "p50", units.Seconds},
	{"TTFT p95", summary.FirstOutput.Name(), "p95", units.Seconds},
	{"Longest gap p95", summary.LongestGap.Name(), "p95", units.Seconds},
	{"TPOT p50", summary.TimePerToken.Name(), "p50", units.Seconds},
	{"Stream p50", summary.Duration.Name(), "p50", units.Seconds},
	{"Whole answer p50", summary.WholeDuration.Name(), "p50", units.Seconds},
	{"Mean tokens in", inputTokens, "mean", Whole},
	{"Mean tokens out", outputTokens, "mean", Whole},
}

// modelRow is a Model under the name by which it is shown.
type modelRow struct {
	name string
	Model
}

// tableOfModels has the columns for which any row has a value.
func tableOfModels(title string, rows []modelRow) summary.Table {
	columns := slices.DeleteFunc(slices.Clone(modelColumns), func(c modelColumn) bool {
		return !slices.ContainsFunc(rows, func(row modelRow) bool { return row.Figures[c.figure].Count > 0 })
	})
	t := summary.Table{Title: title, Head: []string{"Model", "Requests", "Success"}}
	for _, c := range columns {
		t.Head = append(t.Head, c.title)
	}
	for _, row := range rows {
		cells := []string{row.name, strconv.Itoa(row.Requests()), row.success()}
		for _, c := range columns {
			cell := summary.Absent
			if value, measured := row.Figures[c.figure].Value(c.statistic); measured {
				cell = c.format(value)
			}
			cells = append(cells, cell)
		}
		t.Add(badIf(row.isDown()), cells...)
	}
	return t
}

// modelTable is empty for a single model, of which the other tables tell, and for a replay, which has its own.
func (s *Summary) modelTable() summary.Table {
	if len(s.Overall.Models) < 2 || s.Replay != nil {
		return summary.Table{}
	}
	var rows []modelRow
	for _, name := range busiestFirst(s.Overall.Models) {
		rows = append(rows, modelRow{modelName(name), s.Overall.Models[name]})
	}
	return tableOfModels("By model", rows)
}

// isDown reports whether most of a model's requests failed, of enough for that to be more than bad luck.
func (m Model) isDown() bool {
	const enough = 5
	return m.Failed >= enough && m.Failed > m.Successful
}

// modelsDown names the models that are down among others, which a small one would be lost in the average of.
func (m Measures) modelsDown() (sentences []string) {
	if len(m.Models) < 2 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(m.Models)) {
		if model := m.Models[name]; model.isDown() {
			sentences = append(sentences, fmt.Sprintf("%d of %d requests for the model %s failed",
				model.Failed, model.Requests(), modelName(name)))
		}
	}
	const most = 3
	if len(sentences) > most {
		return []string{fmt.Sprintf("Most requests failed for %d of %d models", len(sentences), len(m.Models))}
	}
	return sentences
}
