package arrival

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"github.com/ssetap/ssetap/internal/intake/clock"
)

// script is a connection whose reads end at given offsets. Its time is the offset that it has reached.
type script struct {
	net.Conn
	wire   []byte
	ends   []int
	offset int
}

func (s *script) Read(p []byte) (int, error) {
	if len(s.ends) == 0 {
		return 0, io.EOF
	}
	n := copy(p, s.wire[s.offset:s.ends[0]])
	s.offset += n
	if s.offset == s.ends[0] {
		s.ends = s.ends[1:]
	}
	return n, nil
}

func (s *script) now() clock.Moment { return clock.Moment{At: time.Duration(s.offset)} }

func TestEachMessageGetsTheTimeOfTheReadThatCompletedIt(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		wire := bytes.NewBufferString(http2.ClientPreface)
		framer := http2.NewFramer(wire, nil)
		ids := []uint32{1, 3, 5}
		messageEnds := map[uint32][]int{}
		for range 40 {
			id := ids[random.IntN(len(ids))]
			size := random.IntN(3) * random.IntN(300)
			message := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(size)), make([]byte, size)...)
			end := 0
			for part := range slices.Chunk(message, 1+random.IntN(2*len(message))) {
				padding := [][]byte{nil, {}, make([]byte, 7)}[random.IntN(3)]
				framer.WriteDataPadded(id, false, part, padding)
				end = wire.Len() - len(padding)
				framer.WritePing(false, [8]byte{})
				framer.WriteData(7, false, []byte("not followed"))
			}
			messageEnds[id] = append(messageEnds[id], end)
		}
		var readEnds []int
		for end := 0; end < wire.Len(); {
			end = min(wire.Len(), end+1+random.IntN(1<<random.IntN(11)))
			readEnds = append(readEnds, end)
		}

		source := &script{wire: wire.Bytes(), ends: readEnds}
		timed := &socket{Conn: source, now: source.now}
		timed.mayGather.Store(seed%2 == 0)
		c := newConn(timed, timed)
		streams := map[uint32]*Stream{}
		for _, id := range ids {
			c.id = id
			streams[id] = c.follow(0)
		}
		// The handlers receive their messages at random times, and so often fall behind.
		for !streams[1].Lost() || streams[1].Unread() || streams[3].Unread() || streams[5].Unread() {
			_, _ = c.Read(make([]byte, 1+random.IntN(400)))
			id := ids[random.IntN(len(ids))]
			if !streams[id].Unread() {
				continue
			}
			read, _ := slices.BinarySearch(readEnds, messageEnds[id][0])
			messageEnds[id] = messageEnds[id][1:]
			if got := streams[id].Next(); got != (clock.Moment{At: time.Duration(readEnds[read])}) {
				t.Fatalf("seed %d: a message of stream %d came at %+v, want %d", seed, id, got, readEnds[read])
			}
		}
		for id, s := range streams {
			s.Close()
			if len(messageEnds[id]) > 0 || c.streams[id] != nil {
				t.Fatalf("seed %d: stream %d has %d messages with no time, or is still followed", seed, id, len(messageEnds[id]))
			}
		}
	}
}

func TestABacklogBlursWhatWaitedInIt(t *testing.T) {
	const step = 60 * time.Millisecond
	source := &script{wire: make([]byte, 4*readBufferBytes), ends: []int{3*readBufferBytes + 1, 3*readBufferBytes + 2}}
	now := time.Hour
	s := &socket{Conn: source, now: func() clock.Moment { return clock.Moment{At: now} }}
	for i, want := range []time.Duration{0, 0, 2 * step, 3 * step, 0} {
		if _, err := s.Read(make([]byte, readBufferBytes)); err != nil || s.readAt.Blur != want {
			t.Errorf("read %d has a blur of %v and the error %v, want %v", i, s.readAt.Blur, err, want)
		}
		now += step
	}
}

func TestGatheredReadsKeepTheirTimesAndComeWithAFlush(t *testing.T) {
	client, server := net.Pipe()
	defer client.Close()
	var ticks atomic.Int64
	s := &socket{Conn: server, now: func() clock.Moment { return clock.Moment{At: time.Duration(ticks.Add(1))} }}
	c := newConn(s, s)
	var last *Stream
	for c.id = range busyStreams {
		if last = c.follow(0); s.mayGather.Load() {
			t.Fatalf("%d streams are gathered", c.id)
		}
		last.SetAwaited(false)
	}
	times := make(chan time.Duration)
	go func() {
		defer close(times)
		for {
			if _, err := s.Read(make([]byte, 8)); err != nil {
				return
			}
			times <- s.readAt.At
		}
	}()
	// A write to a pipe returns once it has been read, which the second could not be if the first had been passed on.
	gather := func() {
		client.Write([]byte("a"))
		client.Write([]byte("b"))
	}
	expect := func(want ...time.Duration) {
		t.Helper()
		for _, at := range want {
			if got := <-times; got != at {
				t.Fatalf("a read came at %d, want %d", got, at)
			}
		}
	}
	gather()
	s.flush()
	expect(1, 2)
	gather()
	last.SetAwaited(true)
	expect(3, 4)
	last.SetAwaited(false)
	client.Write([]byte("c"))
	expect(5)
	if s.flush() || s.lost.Load() {
		t.Error("the socket still gathers, or took a flush for a failure")
	}

	s.mayGather.Store(true)
	gather()
	client.Close()
	expect(6, 7, 0)
}
