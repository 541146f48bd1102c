package yamledit

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func value(t *testing.T, text string) *yaml.Node {
	t.Helper()
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return document.Content[0]
}

func TestOnlyTheEditedLinesChange(t *testing.T) {
	set := func(text string, path ...any) Edit { return Edit{Set, path, value(t, text), 0} }
	insert := func(index int, text string, path ...any) Edit { return Edit{Insert, path, value(t, text), index} }
	remove := func(path ...any) Edit { return Edit{Remove, path, nil, 0} }
	for _, c := range []struct {
		name, before, after string
		edits               []Edit
	}{
		{"a scalar", "---\n# top\na:\n\n    b: 1 # why\n    # below\n\nc:   'x'\n",
			"---\n# top\na:\n\n    b: 2 # why\n    # below\n\nc:   'x'\n", []Edit{set("2", "a", "b")}},
		{"missing keys", "a:\n    b: |\n        text\n\n# next\nc: 1",
			"a:\n    b: |\n        text\n    x:\n      y: 2\n\n# next\nc: 1\n", []Edit{set("2", "a", "x", "y")}},
		{"a flow mapping", "l:\n  - r: {a: 1} # why\n    s:  2\n", "l:\n  - r: {a: 1, t: 0s} # why\n    s:  2\n",
			[]Edit{set("0s", "l", 0, "r", "t")}},
		{"flow over several lines", "r: {\n  a: 1\n}\nb:  2\n", "r: {a: 3}\nb:  2\n", []Edit{set("3", "r", "a")}},
		{"both ends of a list", "l:\n# first\n-\n  a:  1\n- b:  2\nm: 1\n",
			"l:\n- x: 1\n# first\n-\n  a: 5\n- b:  2\n- z\nm: 1\n",
			[]Edit{insert(0, "x: 1", "l"), insert(9, "z", "l"), set("5", "l", 0, "a")}},
		{"an empty key as a list", "l:\nm:  1\n", "l:\n- z\nm:  1\n", []Edit{insert(0, "z", "l")}},
		{"a lone value as a list", "l:\n  a: 1\nm:  1\n", "l:\n- z\n- a: 1\nm:  1\n", []Edit{insert(0, "z", "l")}},
		{"a removed key keeps its comments", "a:  1\nb:\n  # one\n  c: 2 # two\nd:  3\n", "a:  1\n# one\n# two\nd:  3\n",
			[]Edit{remove("b")}},
		{"the key after a dash", "l:\n- a: 1\n  b: 2\n-  c: 3\n", "l:\n- b: 2\n-  c: 3\n", []Edit{remove("l", 0, "a")}},
		{"the only key", "a:\n  b: 1\nc:  2\n", "a: {}\nc:  2\n", []Edit{remove("a", "b")}},
		{"an alias", "a: &x {t: 1}\nb: *x\n", "a: &x {t: 1}\nb: {t: 2}\n", []Edit{set("2", "b", "t")}},
		{"an anchor", "a: &x\n  t: 1\nb: *x\n", "a: &x\n  t: 2\nb:\n  t: 1\n", []Edit{set("2", "a", "t")}},
		{"a merged key", "a: &x {t: 1, u: 1}\nb:\n  <<: *x\n  v:  1\n", "a: &x {t: 1, u: 1}\nb:\n  v:  1\n  u: 1\n",
			[]Edit{remove("b", "t")}},
		{"beside a merge", "a: &x {t: 1}\nb: {<<: *x}\n", "a: &x {t: 1}\nb: {<<: *x, v: 2}\n", []Edit{set("2", "b", "v")}},
		{"a moved item", "l:\n- a # one\n# two\n- b\n- c\nm:  1\n", "l:\n# two\n- b\n- a # one\n- c\nm:  1\n",
			[]Edit{{Move, []any{"l", 0}, nil, 2}}},
		{"CRLF", "a:\r\n  b: 1\r\n", "a:\r\n  b: 1\r\n  c: 2\r\n", []Edit{set("2", "a", "c")}},
	} {
		if got, err := Apply(c.before, c.edits); err != nil || got != c.after {
			t.Errorf("%s: got %v and\n%s\nwant\n%s", c.name, err, got, c.after)
		}
	}
}

func TestALayoutThatIsMisreadGivesAnErrorAndNoText(t *testing.T) {
	// A quoted string may go on at any indentation, which looks like the end of its entry.
	got, err := Apply("a:\n  b: \"one\n  two\"\n", []Edit{{Set, []any{"a", "b"}, Scalar("x"), 0}})
	if got != "" || err == nil || !strings.Contains(err.Error(), "layout") {
		t.Errorf("got %q and %v", got, err)
	}
}
