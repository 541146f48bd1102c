package report

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"github.com/ssetap/ssetap/internal/slo"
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
}

func (s *Sides) add(client, backend sighting) {
	s.Joined++
	clientFaulty := client.health == faulty || client.health == cutOff
	// Envoy cuts the backend off when the client leaves, and the backend's tap may not have learnt why.
	backendFaulty := backend.health == faulty || backend.health == cutOff && client.health != clientLeft
	switch {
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
}

// health is how a request went on one side.
type health uint8

const (
	sound health = iota
	faulty
	cutOff // It never ended, and not because the client is known to have left.
	clientLeft
)

func healthOf(r *record.Record) health {
	switch {
	case r.Damaged():
		return faulty
	case slo.ClientLeft(r):
		return clientLeft
	case !slo.HasFailed(r):
		return sound
	case r.Outcome == record.Aborted || r.Skipped == record.NoResponse:
		return cutOff
	}
	return faulty
}

// sighting is what the join needs of a record. It holds no pointer, so the garbage collector need not scan millions.
type sighting struct {
	id uint64
	// arrival is when Envoy got the request, in microseconds of Unix time. It is the same on both sides.
	arrival int64
	// entryDelay is in seconds, or negative if it is unknown.
	entryDelay float32
	// tally is the index of the tally that counted the request.
	tally  uint16
	health health
}

func sight(r *record.Record) sighting {
	s := sighting{id: hash(r.RequestID), arrival: r.StartedAt.UnixMicro(), entryDelay: -1, health: healthOf(r)}
	if r.EntryDelay != nil {
		s.arrival -= int64(*r.EntryDelay * 1e6)
	}
	if r.EntryDelay != nil && !r.IsUncertain("entry_delay_s") {
		s.entryDelay = float32(*r.EntryDelay)
	}
	return s
}

func (s sighting) compare(other sighting) int {
	if s.id != other.id {
		return cmp.Compare(s.id, other.id)
	}
	return cmp.Compare(s.arrival, other.arrival)
}

// delay returns the time that a request spent in the filters between the two sides, and whether it is known.
func delay(client, backend sighting) (seconds float64, known bool) {
	between := max(0, backend.entryDelay-max(0, client.entryDelay))
	return float64(between), backend.entryDelay >= 0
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

// joinSides adds each request that both sorted ledgers have to the tally that counted it.
func joinSides(clients, backends *ledger, tallies []*tally) {
	for _, part := range clients.parts {
		for _, client := range part {
			backend, found := backends.nearest(client)
			if !found {
				continue
			}
			t := tallies[client.tally]
			t.sides.add(client, backend)
			if seconds, known := delay(client, backend); known {
				t.times[gatewayDelay].add(seconds)
			}
		}
	}
}
