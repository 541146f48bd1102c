package summary

import (
	"cmp"

	"github.com/ssetap/ssetap/sse/record"
)

// Doubtful is the share of unknown outcomes above which it is said beside any other share.
const Doubtful = 0.01

// Tally sums up requests to models. The zero value is empty.
type Tally struct {
	// Other sums up the requests that were not to a model, so that no share mixes the two. It is nil without any.
	Other *Tally

	States   map[record.State]int
	Verdicts map[record.Verdict]int
	Times    [Measures]Distribution
	Sums
	// Hanging counts open requests that are in trouble already.
	Hanging int
	// FailedAttempts counts the attempts that another one followed. They are not requests.
	FailedAttempts int

	endings  map[string]Trouble
	examples []example
}

// of returns the tally for a request's kind of traffic.
func (t *Tally) of(r *record.Record) *Tally {
	if !r.NotModel {
		return t
	}
	if t.Other == nil {
		t.Other = &Tally{}
	}
	return t.Other
}

// Add counts a request by the State that it has. It does not keep the record.
func (t *Tally) Add(r *record.Record) {
	t = t.of(r)
	count(&t.States, r.State, 1)
	if verdict := Verdict(r); verdict != "" {
		count(&t.Verdicts, verdict, 1)
	}
	EachTime(r, t.addTime)
	t.addSums(r)
	if r.State.IsTrouble() {
		t.addTrouble(Ending(r), r)
	}
}

// AddAttempt charges a replica with what Attempt returned.
func (t *Tally) AddAttempt(attempt *record.Record) {
	t = t.of(attempt)
	t.FailedAttempts++
	EachTime(attempt, t.addTime)
	t.addTrouble("retried after "+Ending(attempt), attempt)
}

// AddHanging counts an open request that has been silent for too long. The measure is HangingWait or LongestGap.
func (t *Tally) AddHanging(r *record.Record, m Measure, silence float64) {
	t = t.of(r)
	t.Hanging++
	t.addTime(m, silence)
	name := "still stalled"
	if m == HangingWait {
		name = "still waiting"
	}
	t.addTrouble(name, r)
}

func count[K comparable](counts *map[K]int, key K, n int) {
	if *counts == nil {
		*counts = map[K]int{}
	}
	(*counts)[key] += n
}

func (t *Tally) addTime(m Measure, seconds float64) { t.Times[m].Add(seconds) }

// Merge adds everything in other, which may be nil.
func (t *Tally) Merge(other *Tally) {
	if other == nil {
		return
	}
	if other.Other != nil {
		t.Other = cmp.Or(t.Other, &Tally{})
		t.Other.Merge(other.Other)
	}
	for state, n := range other.States {
		count(&t.States, state, n)
	}
	for verdict, n := range other.Verdicts {
		count(&t.Verdicts, verdict, n)
	}
	for m := range t.Times {
		t.Times[m].Merge(&other.Times[m])
	}
	t.mergeSums(other.Sums)
	t.Hanging += other.Hanging
	t.FailedAttempts += other.FailedAttempts
	for _, ending := range other.endings {
		t.addEnding(ending)
	}
	for _, e := range other.examples {
		t.addExample(e)
	}
}

// Requests returns how many have ended. A nil Tally has none.
func (t *Tally) Requests() (n int) {
	if t == nil {
		return 0
	}
	for _, inState := range t.States {
		n += inState
	}
	return n
}

// Trouble returns the requests in trouble, over those and the ones that were ok or left. What hangs counts.
func (t *Tally) Trouble() Share {
	share := Share{t.Hanging, t.Hanging}
	for state, n := range t.States {
		if state.IsTrouble() {
			share.Part += n
		}
		if state.IsRated() {
			share.Whole += n
		}
	}
	return share
}

// Faults is Trouble and the failed attempts, by which replicas are compared.
func (t *Tally) Faults() Share { return t.Trouble().Plus(Share{t.FailedAttempts, t.FailedAttempts}) }

// Unknown returns the requests whose outcome is unknown, over all.
func (t *Tally) Unknown() Share { return Share{t.States[record.Unknown], t.Requests() + t.Hanging} }

// IsDoubtful reports that so many outcomes are unknown that this must be said beside any share.
func (t *Tally) IsDoubtful() bool { return t.Unknown().Value() > Doubtful }

// Unanswered returns the requests that are not known to have got an answer, over all. Their times are missing.
func (t *Tally) Unanswered() Share {
	open := t.Hanging + t.FailedAttempts
	ended := t.States[record.Failed] + t.States[record.Rejected] + t.States[record.GaveUp] + t.Unknown().Part
	return Share{ended + open, t.Requests() + open}
}

// Met returns the requests that met their objectives, over those that any judged.
func (t *Tally) Met() Share {
	share := Share{Part: t.Verdicts[record.VerdictMet]}
	for _, n := range t.Verdicts {
		share.Whole += n
	}
	return share
}

// Waits returns every wait for a first output, so that a replica does not look fast for never giving one.
func (t *Tally) Waits() *Distribution {
	var waits Distribution
	for m := range Measures {
		if m.IsWait() {
			waits.Merge(&t.Times[m])
		}
	}
	return &waits
}

// ComparedTimes are those by which periods and groups are compared. The others depend on how long the answers were.
var ComparedTimes = []Measure{FirstOutput, TimePerToken, LongestGap, WholeDuration, GatewayDelay}

// Compared returns the values by which a measure is compared. Those of FirstOutput include the waits that brought none.
func (t *Tally) Compared(m Measure) *Distribution {
	if m == FirstOutput {
		return t.Waits()
	}
	return &t.Times[m]
}
