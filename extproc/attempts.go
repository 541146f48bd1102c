package extproc

import (
	"slices"
	"sync"
	"time"

	datav3 "github.com/envoyproxy/go-control-plane/envoy/data/accesslog/v3"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/figure"
	"github.com/ssetap/ssetap/sse/record"
)

// maxAttempts is how many are remembered under one name.
const maxAttempts = 16

// attempt is one try of an upstream, as the router's own access log tells of it.
type attempt struct {
	record.Attempt
	// began and ended are in microseconds since 1970, on Envoy's clock.
	began, ended int64
}

// attemptName holds hashes of a request's id and of its client's address, which older Envoys leave out. An attempt's
// entry has its own start, and so not the logKey.
type attemptName struct{ id, source uint64 }

// attemptLog holds the latest failed attempts. A call looks into it only if Envoy says that it tried more than once.
type attemptLog struct {
	mu     sync.Mutex
	byName recent[attemptName, []attempt]
}

func (l *attemptLog) add(entry *datav3.HTTPAccessLogEntry) {
	common := entry.GetCommonProperties()
	began, length := common.GetStartTime().AsTime(), common.GetDuration().AsDuration()
	a := attempt{began: began.UnixMicro(), ended: began.Add(length).UnixMicro()}
	a.Upstream, a.Duration = labelValue(addressText(common.GetUpstreamRemoteAddress())), figure.Seconds(length)
	a.Status = int(entry.GetResponse().GetResponseCode().GetValue())
	if a.Status == 0 {
		a.Cause = causeOf("", common.GetResponseFlags())
	}
	name := attemptName{
		id:     hashOf(measure.Clean(entry.GetRequest().GetRequestId())),
		source: hashOf(addressText(common.GetDownstreamRemoteAddress())),
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	earlier, _ := l.byName.find(name)
	l.byName.add(name, append(slices.Clip(earlier[max(0, len(earlier)-maxAttempts+1):]), a))
}

// since returns the attempts of this name that began at or after a request's arrival, since a client may use an id
// again.
func (l *attemptLog) since(name attemptName, arrived int64) []attempt {
	l.mu.Lock()
	defer l.mu.Unlock()
	all, found := l.byName.find(name)
	if !found && name.id != 0 {
		all, _ = l.byName.find(attemptName{id: name.id})
	}
	return slices.DeleteFunc(slices.Clone(all), func(a attempt) bool { return a.began < arrived })
}

// collectAttempts takes a retried request's attempts from the log, which forgets them long before a stream may end.
func (c *call) collectAttempts() {
	p := &c.place
	if p.attempts > 1 && len(p.tried) < p.attempts {
		tried := c.server.attempts.since(attemptName{c.id, c.name.key.source}, c.timeline.arrived)
		if len(tried) > len(p.tried) {
			p.tried = tried
		}
	}
}

// retries sums up a request's attempts.
func (c *call) retries() exchange.Retries {
	p, entry := &c.place, c.logged.Load()
	if entry != nil {
		p.attempts = max(p.attempts, entry.attempts)
	}
	c.collectAttempts()
	retries := exchange.Retries{Attempts: p.attempts}
	if len(p.tried) == 0 {
		return retries
	}
	failed, last := splitAttempts(p.tried, p.attempts)
	if len(failed) == 0 {
		return retries
	}
	for _, a := range failed {
		retries.Failed = append(retries.Failed, a.Attempt)
	}
	// Without any word of the last attempt, the back-off is missed.
	lastBegan := failed[len(failed)-1].ended
	switch {
	case last != nil:
		lastBegan = last.began
	case entry != nil:
		lastBegan = max(lastBegan, entry.key.arrived+entry.asked.Microseconds())
	}
	retries.Wait = time.Duration(max(0, lastBegan-failed[0].began)) * time.Microsecond
	return retries
}

// splitAttempts parts those that Envoy gave up from the one whose result the client got, which is nil unless it too
// met trouble. That one ends last, but need not have begun last: with hedging, an attempt that has timed out may still
// be the first to answer.
func splitAttempts(tried []attempt, attempts int) (failed []attempt, last *attempt) {
	count := min(len(tried), attempts-1)
	if newest := len(tried) - 1; tried[newest].Status/100 == 2 {
		count = min(count, newest)
	}
	if count < len(tried) {
		last = &tried[count]
	}
	return tried[:count], last
}
