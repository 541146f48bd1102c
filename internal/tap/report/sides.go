package report

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"github.com/ssetap/ssetap/sse/record"
)

const (
	// maxSightings limits the requests that are remembered of each side. Each takes 24 bytes.
	maxSightings = 4_000_000
	// joinWindow is how far apart the arrivals of a request's two records may be. Clients can choose their request
	// ids, so an id alone does not prove that two records belong together.
	joinWindow = 5 * time.Second
)

var seed = maphash.MakeSeed()

func hash(text string) uint64 { return maphash.String(seed, text) }

// Sides counts the requests that were seen on both sides of a gateway, and where their faults began.
type Sides struct {
	Joined int `json:"joined"`
	// FromBackend were faulty on both sides, FromGateway only on the client's, and Hidden only on the backend's.
	FromBackend int `json:"faults_from_backend"`
	FromGateway int `json:"faults_from_gateway"`
	Hidden      int `json:"faults_hidden_by_gateway"`
	// NoVerdict were not followed to their end on one of the sides.
	NoVerdict int `json:"no_verdict"`
}

func (s *Sides) add(client, backend sighting) {
	s.Joined++
	clientFaulty := client.health == faulty || client.health == cutOff
	// Envoy cuts the backend off when the client leaves, which is no fault of the backend.
	backendFaulty := backend.health == faulty || backend.health == cutOff && client.health != clientLeft
	switch {
	case client.health == unseen || backend.health == unseen:
		s.NoVerdict++
	case clientFaulty && backendFaulty:
		s.FromBackend++
	case clientFaulty:
		s.FromGateway++
	case backendFaulty:
		s.Hidden++
	}
}

func (s *Sides) merge(other Sides) {
	s.Joined += other.Joined
	s.FromBackend += other.FromBackend
	s.FromGateway += other.FromGateway
	s.Hidden += other.Hidden
	s.NoVerdict += other.NoVerdict
}

// health is how a request went on one side. Being slow is no fault here, since only the client's side has limits.
type health uint8

const (
	sound health = iota
	faulty
	cutOff // It failed by never ending.
	clientLeft
	unseen // The tap lost it, or never learned why it was cut.
)

func healthOf(r *record.Record) health {
	wasCut := r.Outcome == record.Aborted || r.Skipped == record.NoResponse
	switch {
	case r.State == record.Failed && wasCut && !r.Damaged():
		return cutOff
	case r.State == record.Failed || r.State == record.Damaged:
		return faulty
	case r.AbortCause == record.ClientLeft:
		return clientLeft
	case r.Outcome == record.Complete || r.State == record.OK || r.State == record.Rejected:
		return sound
	}
	return unseen
}

// delayKind tells what a sighting's delay is.
type delayKind uint8

const (
	noDelay delayKind = iota
	entryDelay
	gatewayDelay
)

// sighting is what the join needs of a record. It holds no pointer, so the garbage collector need not scan millions.
type sighting struct {
	// id stands for the request's id and its turn.
	id uint64
	// arrival is when Envoy got the request, in microseconds of Unix time. It is the same on both sides.
	arrival int64
	// delay is in seconds. An entry delay is negative where the tap's clock is behind Envoy's.
	delay     float32
	delayKind delayKind
	health    health
	// period is the index of the period that counted the request.
	period uint16
}

func sight(r *record.Record) sighting {
	s := sighting{id: hash(r.RequestID) + uint64(r.Turn), arrival: r.StartedAt.UnixMicro(), health: healthOf(r)}
	if r.EntryDelay != nil {
		s.arrival -= int64(*r.EntryDelay * 1e6)
	}
	switch {
	case r.GatewayDelay != nil && !r.IsUncertain("gateway_delay_s"):
		s.delay, s.delayKind = float32(*r.GatewayDelay), gatewayDelay
	case r.EntryDelay != nil && !r.IsUncertain("entry_delay_s"):
		s.delay, s.delayKind = float32(*r.EntryDelay), entryDelay
	}
	return s
}

func (s sighting) compare(other sighting) int {
	if s.id != other.id {
		return cmp.Compare(s.id, other.id)
	}
	return cmp.Compare(s.arrival, other.arrival)
}

// delay returns the time that a request spent in the filters between the two sides, and whether it is known. Both entry
// delays hold the difference between the tap's clock and Envoy's, so it cancels out.
func delay(client, backend sighting) (seconds float64, known bool) {
	if backend.delayKind == gatewayDelay {
		return float64(backend.delay), true
	}
	known = client.delayKind == entryDelay && backend.delayKind == entryDelay
	return float64(max(0, backend.delay-client.delay)), known
}

// ledger remembers the requests of one side. It is in many parts, so that growing one never copies much.
type ledger struct {
	parts [256][]sighting
	// count includes those past the limit.
	count int
}

func (l *ledger) add(s sighting) {
	l.count++
	if l.count <= maxSightings {
		l.parts[uint8(s.id)] = append(l.parts[uint8(s.id)], s)
	}
}

// sort prepares the ledger for nearest, and returns how many sightings repeat another.
func (l *ledger) sort() (repeats int) {
	for _, part := range l.parts {
		slices.SortFunc(part, sighting.compare)
		for i := 1; i < len(part); i++ {
			if part[i] == part[i-1] {
				repeats++
			}
		}
	}
	return repeats
}

// nearest finds the sighting of the same id whose arrival is closest, within the joinWindow.
func (l *ledger) nearest(to sighting) (best sighting, found bool) {
	part := l.parts[uint8(to.id)]
	next, _ := slices.BinarySearchFunc(part, to, sighting.compare)
	closest := joinWindow.Microseconds()
	for _, s := range part[max(0, next-1):min(next+1, len(part))] {
		apart := max(s.arrival-to.arrival, to.arrival-s.arrival)
		if s.id == to.id && apart <= closest {
			best, found, closest = s, true, apart
		}
	}
	return best, found
}

// joinSides calls joined for each request that both sorted ledgers have.
func joinSides(clients, backends *ledger, joined func(client, backend sighting)) {
	for _, part := range clients.parts {
		for _, client := range part {
			if backend, found := backends.nearest(client); found {
				joined(client, backend)
			}
		}
	}
}
