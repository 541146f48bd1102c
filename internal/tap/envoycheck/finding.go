package envoycheck

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ssetap/ssetap/internal/tap/envoycheck/yamledit"
)

// IDs names every kind of finding. Users put them in --ignore and in scripts, so none may change.
var IDs = strings.Fields(`
	route-timeout idle-timeout max-stream-duration per-try-idle-timeout backend-breakers
	lua-buffers processor-buffers processor-breakers processor-hangs-sockets
	no-tap listener-without-tap tap-disabled route-without-tap route-chosen-late sockets-without-tap
	fail-closed response-body-mode response-headers response-trailers request-headers request-body request-trailers
	grpc-retry google-grpc close-timeout message-timeout content-length attributes stat-prefix
	credentials-forwarded header-not-forwarded tap-not-first inline-beside-processor
	no-access-log access-log-flush access-log-buffer retries-not-logged
	stamp-incomplete stamp-misplaced both-sides backend-side-incomplete backend-side-misplaced tap-twice
	no-tap-cluster tap-breakers tap-buffer tap-health-check tap-no-traffic-interval tap-panic-threshold
	tap-http2 tap-stream-window tap-keepalive tap-flood-guard several-taps
	slow-reader starved-envoy inline-last-event inline-bad-request
	unreadable not-checked
`)

// Level says whether a finding fails the check.
type Level string

const (
	trap Level = "trap" // The setting harms traffic or measurements.
	note Level = "note" // It is worth knowing, but it may be meant or beyond help.
)

// Finding is one thing to say about one place.
type Finding struct {
	ID       string   `json:"id"`
	Level    Level    `json:"level"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	File     string   `json:"file,omitempty"`
	Within   string   `json:"within,omitempty"` // The document in the file, if it is not the whole file.
	Path     string   `json:"path"`             // In that document, as jq and yq write it.
	Resource Resource `json:"resource,omitzero"`
	Ignored  bool     `json:"ignored,omitempty"`

	at   node
	edit *yamledit.Edit // It carries out the Fix, if a program can.
}

// findings collects what the checks find. Each check adds a finding and then says how to fix it.
type findings struct{ all []*Finding }

func (f *findings) add(level Level, id string, at node, message string) *Finding {
	found := &Finding{
		ID: id, Level: level, Message: message, at: at,
		File: at.source.file, Within: at.source.within, Path: at.path.String(), Resource: at.owner,
	}
	f.all = append(f.all, found)
	return found
}

func (f *findings) trap(id string, at node, message string) *Finding {
	return f.add(trap, id, at, message)
}
func (f *findings) note(id string, at node, message string) *Finding {
	return f.add(note, id, at, message)
}

// advise gives a fix that takes a person.
func (f *Finding) advise(fix string) { f.Fix = fix }

// setAsShipped gives the value that the shipped bootstrap has at the same place.
func (f *Finding) setAsShipped() { f.setNode(f.at.model) }

func (f *Finding) set(value string) { f.setNode(yamledit.Scalar(value)) }

func (f *Finding) setNode(value *yaml.Node) {
	f.change("set it to "+oneLine(value), yamledit.Edit{Operation: yamledit.Set, Value: value})
}

func (f *Finding) remove() { f.change("remove it", yamledit.Edit{Operation: yamledit.Remove}) }

func (f *Finding) prepend(item *yaml.Node) { f.insert("as the first item", 0, item) }

func (f *Finding) append(item *yaml.Node) { f.insert("as the last item", math.MaxInt32, item) }

func (f *Finding) insert(where string, index int, item *yaml.Node) {
	edit := yamledit.Edit{Operation: yamledit.Insert, Index: index, Value: item}
	f.change("add this "+where+":\n"+listItem(item), edit)
}

// move puts a list item before the one at the index.
func (f *Finding) move(where string, index int) {
	f.change("move it "+where, yamledit.Edit{Operation: yamledit.Move, Index: index})
}

// change gives a fix that a program can carry out. Where the value is a placeholder, there is nothing to judge.
func (f *Finding) change(fix string, edit yamledit.Edit) {
	if f.at.isPlaceholder() {
		f.markUnchecked()
		return
	}
	edit.Path = f.at.path.steps()
	f.Fix, f.edit = fix, &edit
}

// markUnchecked turns a finding on a placeholder into a note that says so.
func (f *Finding) markUnchecked() {
	f.ID, f.Level = "not-checked", note
	f.Message, f.Fix = "This value is a placeholder, so it was not checked.", "check the rendered file"
}

// settle returns each finding once, however many listeners led to it, with the traps first.
func (f *findings) settle(ignores []ignore) []*Finding {
	type key struct {
		source        *source
		path, message string
		resource      Resource
	}
	seen := map[key]bool{}
	settled := []*Finding{}
	for _, found := range f.all {
		found.Ignored = slices.ContainsFunc(ignores, func(i ignore) bool { return i.covers(found) })
		k := key{found.at.source, found.Path, found.Message, found.Resource}
		if !seen[k] {
			seen[k] = true
			settled = append(settled, found)
		}
	}
	slices.SortStableFunc(settled, func(a, b *Finding) int { return strings.Compare(string(b.Level), string(a.Level)) })
	return settled
}

// ignore is one value of --ignore.
type ignore struct {
	id       string
	resource *regexp.Regexp
}

func parseIgnores(values []string) ([]ignore, error) {
	var ignores []ignore
	for _, value := range values {
		id, name, hasName := strings.Cut(value, "=")
		if !slices.Contains(IDs, id) {
			return nil, fmt.Errorf("--ignore: no finding has the id %q; a report shows each id in brackets", id)
		}
		if !hasName {
			name = "*"
		}
		ignores = append(ignores, ignore{id, namePattern(name)})
	}
	return ignores, nil
}

func (i ignore) covers(f *Finding) bool {
	return f.ID == i.id && i.resource.MatchString(f.Resource.Name)
}
