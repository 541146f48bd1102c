// Package yamledit changes values in a YAML document and leaves every other line as it was written, with its
// comments, blank lines and indentation. The YAML library alone would lay the whole document out anew.
package yamledit

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Operation is what an Edit does at its path.
type Operation int

// The operations. Set and Insert create the mappings that are missing on the way.
const (
	Set    Operation = iota // Set gives a key or a list item the Value.
	Remove                  // Remove deletes a key.
	Insert                  // Insert puts the Value in a list, before the item at Index or else last.
	Move                    // Move puts a list item before the one at Index, or else last.
)

// Edit is one change to a document.
type Edit struct {
	Operation Operation
	Path      []any // Mapping keys as strings and list indexes as ints, as they are before any edit.
	Value     *yaml.Node
	Index     int
}

// Apply returns the text of a one-document file after the edits. An edit changes the data at its own path only:
// where that place is shared through an anchor, the aliases are written out.
func Apply(text string, edits []Edit) (string, error) {
	var before, after yaml.Node
	if err := errors.Join(yaml.Unmarshal([]byte(text), &before), yaml.Unmarshal([]byte(text), &after)); err != nil {
		return "", err
	}
	if len(after.Content) == 0 {
		return "", errors.New("the document is empty")
	}
	doc := document{root: after.Content[0]}
	// Every place is found before any is changed, so that no edit shifts another's indexes.
	var places []located
	for _, edit := range edits {
		place, err := doc.locate(edit)
		if err != nil {
			return "", err
		}
		places = append(places, place)
	}
	for _, place := range places {
		doc.apply(place)
	}
	edited := splice(text, before.Content[0], doc.root)
	if !holds(edited, doc.root) {
		return "", errors.New("its layout does not allow an edit in place")
	}
	return edited, nil
}

// holds reports whether text parses to the same data as the tree. It guards against a layout that splice misreads.
func holds(text string, tree *yaml.Node) bool {
	var got, want any
	if yaml.Unmarshal([]byte(text), &got) != nil || tree.Decode(&want) != nil {
		return false
	}
	return reflect.DeepEqual(got, want)
}

// document is a parsed tree under edit. The nodes that an edit adds have no position.
type document struct{ root *yaml.Node }

// located is an edit with the nodes that it concerns.
type located struct {
	Edit
	parent, target *yaml.Node
	before         *yaml.Node // The item at Index, or nil for the end of the list.
}

func (d document) locate(edit Edit) (located, error) {
	l := located{Edit: edit, parent: d.root, target: d.root}
	for _, step := range edit.Path {
		l.parent = l.target
		l.target = child(l.parent, step)
		if l.target == nil {
			return l, fmt.Errorf("there is nothing at %v", edit.Path)
		}
		d.unshare(l.target)
		if edit.Operation == Insert && hasComments(edit.Value) {
			l.target.Style &^= yaml.FlowStyle // Between braces, the comments would break up one long line.
		}
	}
	list := l.parent
	if edit.Operation == Insert {
		makeList(l.target)
		list = l.target
	}
	if edit.Index < len(list.Content) {
		l.before = list.Content[edit.Index]
	}
	return l, nil
}

func (d document) apply(l located) {
	at := slices.Index(l.parent.Content, l.target)
	switch {
	case l.Operation == Set:
		d.unshareAll(l.target)
		replace(l.target, Copy(l.Value))
	case l.Operation == Remove && at > 0 && l.parent.Kind == yaml.MappingNode:
		d.unshareAll(l.target)
		l.parent.Content = slices.Delete(l.parent.Content, at-1, at+1)
	case l.Operation == Insert:
		insert(l.target, Copy(l.Value), l.before)
	case l.Operation == Move && at >= 0 && l.parent.Kind == yaml.SequenceNode && l.before != l.target:
		d.unshareAll(l.target)
		l.parent.Content = slices.Delete(l.parent.Content, at, at+1)
		insert(l.parent, l.target, l.before)
	}
}

func hasComments(n *yaml.Node) bool {
	return n.HeadComment != "" || slices.ContainsFunc(n.Content, hasComments)
}

func insert(list, item, before *yaml.Node) {
	at := slices.Index(list.Content, before)
	if at < 0 {
		at = len(list.Content)
	}
	list.Content = slices.Insert(list.Content, at, item)
}

// child returns a list's item or a mapping's value. It adds a missing key, with a null value.
func child(parent *yaml.Node, step any) *yaml.Node {
	if index, isIndex := step.(int); isIndex {
		if parent.Kind != yaml.SequenceNode || index >= len(parent.Content) {
			return nil
		}
		return parent.Content[index]
	}
	if parent.Kind != yaml.MappingNode {
		replace(parent, &yaml.Node{Kind: yaml.MappingNode})
	}
	key := fmt.Sprint(step)
	if valueOf(parent, key) == nil {
		writeOutMerge(parent, key)
	}
	if valueOf(parent, key) == nil {
		parent.Content = append(parent.Content, Scalar(key), &yaml.Node{Kind: yaml.ScalarNode, Tag: nullTag})
	}
	return valueOf(parent, key)
}

const (
	nullTag  = "!!null"
	mergeKey = "<<"
)

func valueOf(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}

// writeOutMerge replaces a mapping's merge key with the entries that it brings, if the wanted key is among them.
func writeOutMerge(mapping *yaml.Node, wanted string) {
	merge := valueOf(mapping, mergeKey)
	var inherited map[string]yaml.Node
	if merge == nil || mapping.Decode(&inherited) != nil || inherited[wanted].Kind == 0 {
		return
	}
	at := slices.Index(mapping.Content, merge) - 1
	mapping.Content = slices.Delete(mapping.Content, at, at+2)
	for _, key := range slices.Sorted(maps.Keys(inherited)) {
		if valueOf(mapping, key) == nil {
			mapping.Content = append(mapping.Content, Scalar(key), Copy(new(inherited[key])))
		}
	}
}

// unshare makes a node safe to change: an alias becomes a copy, and so does every alias of an anchored node.
func (d document) unshare(n *yaml.Node) {
	if n.Kind == yaml.AliasNode {
		replace(n, Copy(n))
	}
	if n.Anchor == "" {
		return
	}
	visit(d.root, func(other *yaml.Node) {
		if other.Alias == n {
			replace(other, Copy(other))
		}
	})
}

// unshareAll prepares a node for deletion, which would leave the aliases of any anchor in it dangling.
func (d document) unshareAll(n *yaml.Node) { visit(n, d.unshare) }

func visit(n *yaml.Node, do func(*yaml.Node)) {
	do(n)
	for _, inner := range n.Content {
		visit(inner, do)
	}
}

// makeList turns a null into an empty list, and any other lone value into a list of one.
func makeList(n *yaml.Node) {
	if n.Kind == yaml.SequenceNode {
		return
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	if n.Tag != nullTag {
		list.Content = []*yaml.Node{Copy(n)}
	}
	replace(n, list)
}

// replace overwrites a node's value. It keeps the position, by which splice pairs the node with the original.
func replace(n, with *yaml.Node) {
	with.Line, with.Column = n.Line, n.Column
	with.HeadComment, with.FootComment = "", ""
	if with.Kind == yaml.ScalarNode || with.Style == yaml.FlowStyle {
		with.LineComment = n.LineComment
	}
	*n = *with
}

// Copy returns a deep copy with no positions, anchors or aliases.
func Copy(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return Copy(n.Alias)
	}
	copied := *n
	copied.Line, copied.Column, copied.Anchor, copied.Content = 0, 0, "", nil
	for _, inner := range n.Content {
		copied.Content = append(copied.Content, Copy(inner))
	}
	return &copied
}

// Scalar returns a node whose type is whatever YAML makes of the plain text.
func Scalar(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
