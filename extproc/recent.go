package extproc

// maxRecent bounds a recent map, which holds between this many entries and twice as many once it has filled.
const maxRecent = 4096

// recent is a map that forgets its older entries. Its zero value is ready for use.
type recent[K comparable, V any] struct{ newer, older map[K]V }

func (r *recent[K, V]) add(key K, value V) {
	if r.newer == nil || len(r.newer) == maxRecent {
		r.newer, r.older = map[K]V{}, r.newer
	}
	r.newer[key] = value
}

func (r *recent[K, V]) find(key K) (value V, found bool) {
	value, found = r.newer[key]
	if !found {
		value, found = r.older[key]
	}
	return value, found
}
