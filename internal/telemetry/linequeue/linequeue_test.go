package linequeue

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"testing"
)

func TestABlockedReaderLosesOnlyWhatDoesNotFit(t *testing.T) {
	r, w := io.Pipe()
	var lost []error
	q := New(w, 6, func(err error) { lost = append(lost, err) })
	for i := range 5 {
		fmt.Fprintln(q, i)
	}
	expired, cancel := context.WithCancel(t.Context())
	cancel()
	if q.Close(expired) == nil {
		t.Error("Close claims that everything was written")
	}
	go func() { w.CloseWithError(q.Close(t.Context())) }()
	if got, _ := io.ReadAll(r); string(got) != "0\n1\n2\n" || !slices.Equal(lost, []error{nil, nil}) {
		t.Errorf("got %q, and lost %v", got, lost)
	}
}

// disk has room for only a part of its second write.
type disk struct {
	text   string
	writes int
}

func (d *disk) Write(p []byte) (n int, err error) {
	if d.writes++; d.writes == 2 {
		p, err = p[:2], syscall.ENOSPC
	}
	d.text += string(p)
	return len(p), err
}

func TestATornLineDoesNotSpoilTheNext(t *testing.T) {
	var d disk
	var lost error
	q := New(&d, 100, func(err error) { lost = err })
	for _, line := range []string{"one", "two", "three", "four"} {
		fmt.Fprintln(q, line)
	}
	if err := q.Close(t.Context()); err != nil || d.text != "one\ntw\nthree\nfour\n" || !errors.Is(lost, syscall.ENOSPC) {
		t.Errorf("wrote %q, lost %v, and closed with %v", d.text, lost, err)
	}
}
