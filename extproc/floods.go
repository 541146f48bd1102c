package extproc

import (
	"maps"
	"sync"
	"time"
)

const (
	// A destination is flooded once this many of its streams were shed for their rate, each within
	// floodMemory of the one before. It stays so for floodMemory.
	floodStreams = 10
	floodMemory  = 5 * time.Second
	maxFloods    = 64
)

type destination struct{ route, path string }

// floods remembers where fast responses keep coming from. By the time that the tap lets go of one,
// Envoy has copied most of it, so only refusing such requests at their headers spares the clients.
type floods struct {
	mu    sync.Mutex
	sheds map[destination]sheds
}

type sheds struct {
	count int
	last  time.Duration
}

func (f *floods) note(d destination, now time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sheds == nil {
		f.sheds = map[destination]sheds{}
	}
	// A flood that goes on shows again as soon as requests are let in, and needs no second proof.
	maps.DeleteFunc(f.sheds, func(_ destination, s sheds) bool {
		return now-s.last >= 2*floodMemory || now-s.last >= floodMemory && s.count < floodStreams
	})
	if s, known := f.sheds[d]; known || len(f.sheds) < maxFloods {
		f.sheds[d] = sheds{s.count + 1, now}
	}
}

func (f *floods) has(d destination, now time.Duration) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.sheds[d]
	return s.count >= floodStreams && now-s.last < floodMemory
}
