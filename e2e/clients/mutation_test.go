package clients

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/mock"
	"github.com/ssetap/ssetap/sse/llm"
	"github.com/ssetap/ssetap/sse/record"
)

// randomMutants is how many mutants of each stream have several changes, beside all those that have one.
const randomMutants = 400

// change drops the event at one place, repeats it at another, or swaps it with the one there.
type change struct {
	kind   string
	at, to int
}

var changeKinds = []string{"drop", "repeat", "swap"}

func (c change) apply(events []string) []string {
	events = slices.Clone(events)
	at, to := c.at%len(events), c.to%len(events)
	switch c.kind {
	case "drop":
		return slices.Delete(events, at, at+1)
	case "repeat":
		return slices.Insert(events, to+1, events[at])
	}
	events[at], events[to] = events[to], events[at]
	return events
}

// mutations returns every single change to n events, and then seeded runs of two to four changes.
func mutations(n int) (all [][]change) {
	for at := range n {
		all = append(all, []change{{"drop", at, at}})
		for to := at; to < n; to++ {
			all = append(all, []change{{"repeat", at, to}})
			if to > at {
				all = append(all, []change{{"swap", at, to}})
			}
		}
	}
	random := rand.New(rand.NewPCG(1, uint64(n)))
	for range randomMutants {
		changes := make([]change, 2+random.IntN(3))
		for i := range changes {
			changes[i] = change{changeKinds[random.IntN(len(changeKinds))], random.IntN(n), random.IntN(n)}
		}
		all = append(all, changes)
	}
	return all
}

// offline is a client whose requests never leave the process.
func offline(handler http.HandlerFunc) *http.Client {
	return &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		handler(w, r)
		return w.Result(), nil
	})}
}

const offlineURL = "http://127.0.0.1"

// mockEvents returns the events that the mock sends in answer to the SDK's own request.
func mockEvents(t *testing.T, stream sdk, settings string) []string {
	server, err := mock.New(mock.Config{})
	harness.Must(t, err)
	sent := httptest.NewRecorder()
	stream(t.Context(), offline(func(_ http.ResponseWriter, r *http.Request) {
		server.ServeHTTP(sent, withMockHeaders(r, settings))
	}), offlineURL)
	events := strings.SplitAfter(sent.Body.String(), "\n\n")
	return events[:len(events)-1]
}

// replay gives the events to an SDK and to ssetap's library, and returns both accounts.
func replay(t *testing.T, stream sdk, events []string) (seen, record.Record) {
	body := []byte(strings.Join(events, ""))
	var path string
	got := stream(t.Context(), offline(func(w http.ResponseWriter, r *http.Request) {
		path = r.URL.Path
		w.Header().Set("Content-Type", "text/event-stream")
		w.Write(body)
	}), offlineURL)
	tracker, err := llm.NewTracker(llm.Response{Method: http.MethodPost, Path: path}, llm.Options{})
	harness.Must(t, err)
	harness.Must(t, tracker.Write(time.Now(), body))
	return got, tracker.Finish(time.Now(), nil)
}

// resumes reports whether the events look like a resumed Responses stream, which ssetap by design checks
// for neither order nor arguments.
func resumes(events []string) bool {
	return strings.HasPrefix(events[0], "event: response.") && !slices.ContainsFunc(events, func(e string) bool {
		return strings.HasPrefix(e, "event: response.created")
	})
}

var sequenceNumber = regexp.MustCompile(`"sequence_number":\d+,`)

func TestWhateverBreaksAnSDKIsReported(t *testing.T) {
	answers := []struct {
		name, settings string
		text           string
		calls          int
	}{
		{"text", "frames=3", "Tokens arrive one", 0},
		{"a tool", "frames=4 tool-calls=1", "", 1},
		{"parallel tools", "frames=6 tool-calls=2", "", 2},
		{"reasoning", "frames=4 reasoning-frames=2", "Tokens arrive", 0},
		{"reasoning and a tool", "frames=5 reasoning-frames=2 tool-calls=1", "", 1},
	}
	for _, api := range []struct {
		name       string
		stream     sdk
		unnumbered bool // Sequence numbers give away nearly every change, but some servers send none.
	}{
		{"chat", openAIChat, false},
		{"responses", openAIResponses, false},
		{"responses without numbers", openAIResponses, true},
		{"messages", anthropicMessages, false},
	} {
		t.Run(api.name, func(t *testing.T) {
			t.Parallel()
			mutants, broken := 0, 0
			for _, answer := range answers {
				events := mockEvents(t, api.stream, answer.settings)
				if api.unnumbered {
					for i, e := range events {
						events[i] = sequenceNumber.ReplaceAllString(e, "")
					}
				}
				got, said := replay(t, api.stream, events)
				if got.problem() != nil || got.text != answer.text || len(got.calls) != answer.calls {
					t.Fatalf("%s, unchanged: the SDK saw %+v: %v", answer.name, got, got.problem())
				}
				if !said.Healthy() || len(said.Irregular) > 0 {
					t.Fatalf("%s, unchanged: ssetap said %+v", answer.name, said)
				}

				for _, changes := range mutations(len(events)) {
					mutant := events
					for _, c := range changes {
						mutant = c.apply(mutant)
					}
					got, said := replay(t, api.stream, mutant)
					mutants++
					if got.problem() == nil {
						continue
					}
					broken++
					if said.Healthy() && !resumes(mutant) {
						t.Errorf("%s after %v: ssetap called it healthy (%v), but %v\n%s",
							answer.name, changes, said.Irregular, got.problem(), strings.Join(mutant, ""))
					}
				}
			}
			t.Logf("%d of %d mutants broke the SDK", broken, mutants)
			if broken < mutants/10 {
				t.Error("too few mutants broke the SDK for the test to show anything")
			}
		})
	}
}
