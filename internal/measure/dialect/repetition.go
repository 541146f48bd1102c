package dialect

// A stream repeats itself if its last repeatedFrames texts have a cycle of at most longestCycle.
const (
	repeatedFrames = 200
	longestCycle   = 32
)

// repetition keeps short hashes of the latest texts. Each frame writes one, and they are compared only at the end.
type repetition struct {
	count  int
	hashes *[repeatedFrames]uint16
}

func (r *repetition) add(text []byte) {
	if r.hashes == nil {
		r.hashes = new([repeatedFrames]uint16)
	}
	r.hashes[r.count%repeatedFrames] = uint16(hashOf(text))
	r.count++
}

func (r *repetition) found() bool {
	for cycle := 1; cycle <= longestCycle && r.count >= repeatedFrames; cycle++ {
		if r.hasCycle(cycle) {
			return true
		}
	}
	return false
}

func (r *repetition) hasCycle(length int) bool {
	for i := r.count - repeatedFrames + length; i < r.count; i++ {
		if r.hashes[i%repeatedFrames] != r.hashes[(i-length)%repeatedFrames] {
			return false
		}
	}
	return true
}
