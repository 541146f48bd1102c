package series

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// Prometheus takes rate() and increase() from the differences between samples, so whatever a series has counted before
// its first scrape is lost: all of it, for a model that fails ten times and is not asked again. A Prometheus is
// therefore shown each new counter and histogram at 0 once, and its value from the next scrape on.

const (
	// timeoutHeader is sent by Prometheus and by the agents that scrape as it does. Other readers get plain values.
	timeoutHeader = "X-Prometheus-Scrape-Timeout-Seconds"
	// maxDebutAge is the age past which a series is never shown at 0, since rate() would take its whole past for a
	// burst.
	maxDebutAge = maxInterval
	maxScrapers = 64
)

// scrapers remembers when each Prometheus last scraped.
type scrapers struct {
	mu       sync.Mutex
	previous map[string]time.Time
	latest   time.Time // By any of them.
}

// arrive notes a scrape, and returns the moment after which a series is new to this scraper. That is the zero time for
// a reader that is no Prometheus.
func (s *scrapers) arrive(r *http.Request) time.Time {
	if r.Header.Get(timeoutHeader) == "" {
		return time.Time{}
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	scraper := host + "?" + r.URL.RawQuery
	now := time.Now()

	s.mu.Lock()
	defer s.mu.Unlock()
	previous, isKnown := s.previous[scraper]
	if !isKnown {
		// It may be a known one at a new address, to which a 0 would look like a counter's reset.
		previous = s.latest
	}
	if s.previous == nil || !isKnown && len(s.previous) >= maxScrapers {
		s.previous = map[string]time.Time{}
	}
	s.previous[scraper], s.latest = now, now
	return later(previous, now.Add(-maxDebutAge))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
