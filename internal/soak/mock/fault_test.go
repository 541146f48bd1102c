package mock

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestAGroupSpreadsItsRateOverItsMembers(t *testing.T) {
	for group, members := range map[Fault]int{Mixed: 16, Defects: 8, All: 26} {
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

// A stored baseline holds only while the same flags give the same faults. Release 6b34395 drew these.
func TestMixedDrawsWhatItAlwaysHas(t *testing.T) {
	var drawn []string
	for n := range uint64(8) {
		p := must(Config{Seed: 1, Frames: 64, Faults: Faults{Mixed: 1}}.planFor(n, nil))
		drawn = append(drawn, fmt.Sprint(p.fault, "@", p.faultAt))
	}
	const want = "invalid_utf8@6 missing_separator@7 stall@39 unterminated@44 http_error@15 invalid_utf8@51 coalesce@41 double_prefix@12"
	if got := strings.Join(drawn, " "); got != want {
		t.Errorf("got %s, want %s", got, want)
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
