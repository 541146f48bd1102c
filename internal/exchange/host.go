package exchange

import (
	"time"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/sse/record"
)

// Host is the way in that feeds an exchange.
type Host interface {
	// Place returns what is known by now.
	Place() Place
	// Spend is asked about bytes that a compressed body has decoded to, and reports whether there is room for more.
	Spend(bytes int) bool
}

// Place is where and when a request was observed, which its messages do not tell. Its fields are as in the record. A
// Place is itself a Host, which has no limits.
type Place struct {
	Side                     record.Side
	Route, Cluster, Upstream string
	Labels, Fields           map[string]string
	// LabelValues are in the order of the operator's labels. The slice is never changed.
	LabelValues []string

	StartedAt time.Time
	// Start is how well the moment is known from which times count.
	Start                              measure.Start
	EnvoyClock                         bool
	EntryDelay, GatewayDelay, TapPause *float64
	Retries                            Retries
	// Uncertain names those of these times that may be distorted.
	Uncertain []string
}

// Place returns p.
func (p Place) Place() Place { return p }

// Spend always has room.
func (Place) Spend(int) bool { return true }
