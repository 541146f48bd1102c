package results

import (
	"github.com/ssetap/ssetap/internal/summary"
)

// MaxModels bounds the models that are told apart. Later ones count as otherModels.
const MaxModels = 100

const otherModels = "(others)"

// ModelTally gathers the requests for one model.
type ModelTally struct {
	Model
	times                     [summary.Measures]summary.Distribution
	inputTokens, outputTokens summary.Distribution
}

// AddTime takes one time of a request, as summary.EachTime gives it.
func (t *ModelTally) AddTime(m summary.Measure, seconds float64) { t.times[m].Add(seconds) }

// AddTokens takes the counts of a successful request. One that is 0 was not reported.
func (t *ModelTally) AddTokens(input, output int) {
	if input > 0 {
		t.inputTokens.Add(float64(input))
	}
	if output > 0 {
		t.outputTokens.Add(float64(output))
	}
}

func (t *ModelTally) merge(other *ModelTally) {
	t.addCounts(other.Model)
	for m := range summary.Measures {
		t.times[m].Merge(&other.times[m])
	}
	t.inputTokens.Merge(&other.inputTokens)
	t.outputTokens.Merge(&other.outputTokens)
}

func (t *ModelTally) result(source string) Model {
	model := t.Model
	model.Figures = map[string]Figure{}
	add := func(name string, d *summary.Distribution) {
		if d.Count() > 0 {
			model.Figures[name] = NewFigure(d, source, false)
		}
	}
	for m := range summary.Measures {
		add(m.Name(), &t.times[m])
	}
	add(inputTokens, &t.inputTokens)
	add(outputTokens, &t.outputTokens)
	return model
}

// ModelTallies holds a tally for each model, by its name.
type ModelTallies map[string]*ModelTally

// Of returns the tally of a model, which it adds if there is room.
func (all ModelTallies) Of(name string) *ModelTally {
	named := len(all)
	if all[otherModels] != nil {
		named--
	}
	if all[name] == nil && named >= MaxModels {
		name = otherModels
	}
	if all[name] == nil {
		all[name] = &ModelTally{}
	}
	return all[name]
}

// Merge adds the requests of others.
func (all ModelTallies) Merge(others ModelTallies) {
	for name, t := range others {
		all.Of(name).merge(t)
	}
}

// Total counts the requests for all models.
func (all ModelTallies) Total() (total Model) {
	for _, t := range all {
		total.addCounts(t.Model)
	}
	return total
}

// Result describes each model that had a request.
func (all ModelTallies) Result(source string) map[string]Model {
	models := map[string]Model{}
	for name, t := range all {
		if t.Requests() > 0 {
			models[name] = t.result(source)
		}
	}
	return models
}
