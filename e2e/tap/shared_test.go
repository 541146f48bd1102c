package tap

import (
	"os/exec"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/testkit"
)

func TestCheckStreams(t *testing.T) {
	if out, err := exec.Command(testkit.Shared(t, "check-streams"), harness.Command(t, "ssetap")).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
