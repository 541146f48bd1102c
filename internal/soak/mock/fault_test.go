package mock

import (
	"net/http"
	"strings"
	"testing"
)

func TestAGroupSpreadsItsRateOverItsMembers(t *testing.T) {
	for group, members := range map[Fault]int{Mixed: 16, Defects: 8, All: 28} {
		counts := map[Fault]int{}
		for i := range members * 1000 {
			counts[Faults{group: 0.1}.draw((float64(i)+0.5)/float64(members*1000))]++
		}
		for _, kind := range group.Members() {
			if counts[kind] != 100 {
				t.Errorf("%s drew %s %d times, want 100", group, kind, counts[kind])
			}
		}
		if len(counts) != members+1 {
			t.Errorf("%s drew %v", group, counts)
		}
	}
}

func TestARelayRefusesFaultsOfTheAnswer(t *testing.T) {
	backend, _ := start(t, Config{})
	for _, fault := range []Fault{Sequence, FailedFinish, Defects, All} {
		_, err := New(Config{Upstream: backend, Faults: Faults{fault: 0.1}})
		if err == nil || !strings.Contains(err.Error(), "needs a made-up answer") {
			t.Errorf("%s: %v", fault, err)
		}
	}
	relay := must(New(Config{Upstream: backend, Faults: Faults{Mixed: 0.1}}))
	if w := serveStamped(t.Context(), relay, chatBody, "x-mock-fault", "sequence"); w.Code != http.StatusBadRequest {
		t.Errorf("got %d and %s", w.Code, w.Body)
	}
}
