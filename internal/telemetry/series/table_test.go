package series

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// fleet is a table by route and model.
type fleet struct {
	*Table
	t *testing.T
}

func withFleet(t *testing.T, sets, values int, test func(fleet)) {
	synctest.Test(t, func(t *testing.T) {
		test(fleet{NewStore(Limits{Sets: sets, Values: values, TTL: time.Hour}).Table(nil, "route", "model"), t})
	})
}

// use makes requests, a second apart. Each of the sets is written as route/model.
func (f fleet) use(times int, sets ...string) {
	for range times {
		for _, one := range sets {
			time.Sleep(time.Second)
			set, _ := f.Acquire(strings.Split(one, "/")...)
			set.Release()
		}
	}
}

// scrape expects these sets, with * for Overflow.
func (f fleet) scrape(want string) {
	f.t.Helper()
	time.Sleep(time.Second)
	var sets []string
	for _, set := range f.store.collect(byScrape).tables[f.Table].sets {
		sets = append(sets, strings.ReplaceAll(strings.Join(set.values, "/"), Overflow, "*"))
	}
	if got := strings.Join(sets, " "); got != want {
		f.t.Errorf("got %s, want %s", got, want)
	}
}

func TestABusyValueTakesThePlaceOfTheIdlest(t *testing.T) {
	withFleet(t, 10, 2, func(f fleet) {
		f.use(1, "a/old", "b/old", "a/recent")
		f.scrape("a/old a/recent b/old")
		f.use(busyRequests-1, "a/busy")
		f.scrape("a/* a/old a/recent b/old")
		f.use(1, "a/busy")
		f.scrape("a/* a/busy a/recent")
	})
}

func TestABusySetTakesThePlaceOfTheIdlestInAFullTable(t *testing.T) {
	withFleet(t, 2, 10, func(f fleet) {
		f.use(1, "a/old", "a/recent")
		f.scrape("a/old a/recent")
		f.use(busyRequests, "b/busy")
		f.scrape("*/* a/recent b/busy")
	})
}

func TestInventedValuesDisplaceNothing(t *testing.T) {
	withFleet(t, 10, 1, func(f fleet) {
		f.use(1, "a/real")
		for round := range 3 {
			for i := range maxCandidates + 50 {
				f.use(1, fmt.Sprintf("a/%d-%d", round, i))
			}
			f.scrape("a/* a/real")
		}
		if len(f.candidates) > maxCandidates {
			t.Errorf("%d candidates are remembered", len(f.candidates))
		}
	})
}

func TestASetInUseKeepsItsPlace(t *testing.T) {
	withFleet(t, 10, 2, func(f fleet) {
		open, _ := f.Acquire("a", "open")
		defer open.Release()
		f.use(1, "b/open", "a/steady")
		for range 3 {
			f.use(busyRequests, "a/busy", "a/steady")
			f.scrape("a/* a/open a/steady b/open")
		}
	})
}

func TestASetIsScrapedBeforeItGivesWay(t *testing.T) {
	withFleet(t, 10, 1, func(f fleet) {
		f.use(1, "a/once")
		f.use(busyRequests, "a/busy")
		f.scrape("a/* a/once")
		f.scrape("a/* a/busy")
	})
}

func TestExpiryFreesAValue(t *testing.T) {
	withFleet(t, 1, 1, func(f fleet) {
		f.use(1, "a/x")
		time.Sleep(time.Hour)
		f.scrape("")
		f.use(1, "b/y")
		f.scrape("b/y")
	})
}

func TestABusyValueIsNoticedAfterAFlood(t *testing.T) {
	withFleet(t, 10, 1, func(f fleet) {
		f.use(1, "a/first")
		f.scrape("a/first")
		for i := range 2 * maxCandidates {
			f.use(1, fmt.Sprint("a/", i))
		}
		f.use(busyRequests, "a/real")
		f.scrape("a/* a/real")
	})
}

func TestTablesThatShareNamesGiveOneUpTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := NewStore(Limits{Sets: 10, Values: 10, TTL: time.Hour})
		shared := map[string]*Names{"model": s.Names(1)}
		one, other := fleet{s.Table(shared, "route", "model"), t}, fleet{s.Table(shared, "route", "model"), t}
		one.use(1, "a/old")
		other.use(1, "a/busy", "a/old")
		other.scrape("a/* a/old")
		one.use(1, "a/old")
		other.use(busyRequests, "a/busy")
		other.scrape("a/* a/old") // It was used, in the first table, while the busy one waited.
		other.use(busyRequests, "a/busy")
		other.scrape("a/* a/busy")
		one.scrape("")
	})
}

func TestASetIsExportedTooBeforeItGivesWay(t *testing.T) {
	withFleet(t, 10, 1, func(f fleet) {
		f.store.collect(byExport)
		f.use(1, "a/once")
		f.scrape("a/once")
		f.use(busyRequests, "a/busy")
		f.scrape("a/* a/once")
		f.store.collect(byExport)
		f.scrape("a/* a/busy")
	})
}
