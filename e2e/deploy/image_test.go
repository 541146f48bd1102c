package deploy

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

// .dockerignore lists what the build may read, so a new top-level package would break only the image.
func TestTheImagesContextHasEveryPackageOfTheTap(t *testing.T) {
	kept := strings.Fields(read(t, filepath.Join(harness.Root(), ".dockerignore")))
	packages := strings.Fields(run(t, "go", "-C", harness.Root(), "list", "-deps", "./cmd/ssetap"))
	own := 0
	for _, name := range packages {
		folder, isOwn := strings.CutPrefix(name, "github.com/ssetap/ssetap/")
		if !isOwn {
			continue
		}
		own++
		if top, _, _ := strings.Cut(folder, "/"); !slices.Contains(kept, "!"+top) && !slices.Contains(kept, "!"+folder) {
			t.Errorf(".dockerignore leaves out %s", folder)
		}
	}
	if own == 0 {
		t.Errorf("none of the tap's packages is among %v", packages)
	}
}
