package yamledit

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// entry is an item of a list, or a key with its value.
type entry struct{ key, value *yaml.Node }

func entries(collection *yaml.Node) []entry {
	var all []entry
	for i := 0; i < len(collection.Content); i++ {
		if collection.Kind == yaml.MappingNode {
			all = append(all, entry{collection.Content[i], collection.Content[i+1]})
			i++
		} else {
			all = append(all, entry{nil, collection.Content[i]})
		}
	}
	return all
}

// line returns the index of the line on which the entry's first node stands, or -1 if an edit added the entry.
func (e entry) line() int {
	if e.key != nil {
		return e.key.Line - 1
	}
	return e.value.Line - 1
}

// patch replaces the lines from start up to end.
type patch struct {
	start, end int
	lines      []string
}

// source is the original text, without its line endings.
type source []string

// splice rewrites the lines of text in which the edited tree differs from the original one.
func splice(text string, original, edited *yaml.Node) string {
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	lines := source(strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n"))
	patches, ok := lines.patchBlock(original, edited)
	if !ok {
		return Render(edited)
	}
	var out []string
	done := 0
	for _, p := range patches {
		out = append(out, lines[done:max(done, p.start)]...)
		out = append(out, p.lines...)
		done = max(done, p.end)
	}
	return strings.Join(append(out, lines[done:]...), newline) + newline
}

// patchBlock returns the patches, in order, that turn a block mapping or list into its edited version.
// It fails where the collection has to be written anew as a whole.
func (s source) patchBlock(original, edited *yaml.Node) (patches []patch, ok bool) {
	old, pending := entries(original), entries(edited)
	if original.Kind != edited.Kind || original.Style&yaml.FlowStyle != 0 || len(old) == 0 || len(pending) == 0 {
		return nil, false
	}
	_, column := s.begin(old[0])
	addPending := func(at int) {
		for len(pending) > 0 && pending[0].line() < 0 {
			patches = append(patches, patch{at, at, pending[0].render(column)})
			pending = pending[1:]
		}
	}
	for i, was := range old {
		start, _ := s.begin(was)
		end := s.end(was)
		sharesLine := indentation(s[start]) < column // The first key of a list item stands after the dash.
		if sharesLine && pending[0].line() != was.line() {
			return nil, false
		}
		if i == 0 {
			addPending(s.aboveComments(start))
		}
		if len(pending) == 0 || pending[0].line() != was.line() {
			patches = append(patches, patch{start, end, s.lostComments(was, nil)})
		} else {
			patches = append(patches, s.patchEntry(was, pending[0])...)
			pending = pending[1:]
		}
		addPending(end)
	}
	return patches, len(pending) == 0
}

func (s source) patchEntry(was, now entry) []patch {
	if same(was.value, now.value) {
		return nil
	}
	if patches, ok := s.patchBlock(was.value, now.value); ok {
		return patches
	}
	// The comments above and below the entry stay where they are in the text.
	for _, n := range []*yaml.Node{now.key, now.value} {
		if n != nil {
			n.HeadComment, n.FootComment = "", ""
		}
	}
	start, column := s.begin(was)
	lines := now.render(column)
	lines[0] = s[start][:column] + lines[0][column:]
	return []patch{{start, s.end(was), append(s.lostComments(was, lines), lines...)}}
}

// begin returns the line and column of an entry's key or dash.
func (s source) begin(e entry) (line, column int) {
	line = min(e.line(), len(s)-1)
	if e.key != nil {
		return line, min(e.key.Column-1, len(s[line]))
	}
	for line > 0 && !isItem(s[line]) {
		line--
	}
	return line, indentation(s[line])
}

// end returns the line after an entry's last. The parser gives no ends, so this goes by indentation.
func (s source) end(e entry) int {
	start, column := s.begin(e)
	end := start + 1
	for i := end; i < len(s); i++ {
		text := strings.TrimSpace(s[i])
		if text == "" || isComment(text) {
			continue
		}
		ownItem := e.key != nil && indentation(s[i]) == column && isItem(text)
		closesFlow := text[0] == '}' || text[0] == ']'
		if indentation(s[i]) <= column && !ownItem && !closesFlow {
			break
		}
		end = i + 1
	}
	return end
}

// aboveComments returns the first line of the comment that stands directly above a line.
func (s source) aboveComments(line int) int {
	for line > 0 && isComment(s[line-1]) {
		line--
	}
	return line
}

// lostComments returns, each on its own line, the comments in an entry that the lines which replace it lack.
func (s source) lostComments(e entry, replacement []string) []string {
	start, _ := s.begin(e)
	before, after := strings.Join(s[start:s.end(e)], "\n"), strings.Join(replacement, "\n")
	var lost []string
	visit(e.collection(), func(n *yaml.Node) {
		for comment := range strings.SplitSeq(n.HeadComment+"\n"+n.LineComment+"\n"+n.FootComment, "\n") {
			if strings.Contains(before, comment) && !strings.Contains(after, comment) {
				lost = append(lost, s[start][:indentation(s[start])]+comment)
			}
		}
	})
	return lost
}

// collection returns a mapping or a list that holds the entry alone.
func (e entry) collection() *yaml.Node {
	if e.key == nil {
		return &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{e.value}}
	}
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{e.key, e.value}}
}

func (e entry) render(column int) []string {
	lines := strings.Split(strings.TrimSuffix(Render(e.collection()), "\n"), "\n")
	for i, line := range lines {
		if line != "" || i == 0 {
			lines[i] = strings.Repeat(" ", column) + line
		}
	}
	return lines
}

// Render writes a node as YAML with its comments, indented by two spaces.
func Render(n *yaml.Node) string {
	visit(n, func(inner *yaml.Node) {
		if inner.Tag == "!!merge" {
			inner.Tag = "" // The encoder would spell the tag out.
		}
	})
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	_ = encoder.Encode(n) // The nodes came from the parser, and the writer cannot fail.
	return text.String()
}

func same(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, same)
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func isComment(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") }

func isItem(line string) bool { return strings.HasPrefix(strings.TrimSpace(line)+" ", "- ") }
