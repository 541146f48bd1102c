package deploy

import (
	"os"
	"path/filepath"
	"regexp"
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
		top, _, _ := strings.Cut(folder, "/")
		if !slices.Contains(kept, "!"+top) && !slices.Contains(kept, "!"+folder) {
			t.Errorf(".dockerignore leaves out %s", folder)
		}
	}
	if own == 0 {
		t.Errorf("none of the tap's packages is among %v", packages)
	}
}

// No container engine is at hand, so this runs the Dockerfile's build step in a shell.
func TestTheImageReportsItsVersion(t *testing.T) {
	dockerfile := read(t, filepath.Join(harness.Root(), "Dockerfile"))
	step := regexp.MustCompile(`(?m)^RUN (VERSION=(?:.*\\\n)*.*)`).FindStringSubmatch(dockerfile)
	if step == nil {
		t.Fatal("the Dockerfile has no step that sets VERSION")
	}
	binary := filepath.Join(t.TempDir(), "ssetap")
	// Without the first two settings, the packages that other tests have compiled are used again.
	script := strings.NewReplacer("CGO_ENABLED=0", "", "-trimpath", "", "-o /ssetap", "-o "+binary).Replace(step[1])
	t.Setenv("GIT_DIR", t.TempDir())
	t.Setenv("GIT_WORK_TREE", t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	run(t, "git", "init")
	run(t, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "-m", "Test")
	run(t, "git", "tag", "v1.2.3")
	t.Chdir(harness.Root())
	for argument, want := range map[string]string{"": "v1.2.3\n", "v4.5.6": "v4.5.6\n"} {
		t.Setenv("VERSION", argument)
		run(t, "sh", "-c", script)
		got := run(t, binary, "--version")
		if got != want {
			t.Errorf("with VERSION=%q the image's version is %q, want %q", argument, got, want)
		}
	}
}
