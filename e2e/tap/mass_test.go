package tap

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

const crowd = 3000

// startCrowd opens streams that each get one frame and then hang, beside those of the puppet. Closing all of their
// connections at once is what the death of a client's process looks like.
func startCrowd(t *testing.T) (s *scene, killClient func()) {
	s = &scene{T: t, puppet: newPuppet(t)}
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("x-call") != "" {
			s.puppet.ServeHTTP(w, r)
			return
		}
		w.Header().Set("content-type", "text/event-stream")
		io.WriteString(w, word)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	t.Cleanup(backend.Close)
	s.envoy, s.tap = harness.Start(t, harness.Observing, backend.Listener.Addr().String(), "--stall-after", "0", "--slo", "gap=1h")

	var conns []net.Conn
	killClient = func() {
		for _, conn := range conns {
			conn.Close()
		}
	}
	t.Cleanup(killClient)
	for range crowd {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.envoy.URL, "http://"))
		harness.Must(t, err)
		conns = append(conns, conn)
		fmt.Fprint(conn, "POST /v1/chat/completions HTTP/1.1\r\nhost: a\r\ncontent-length: 0\r\n\r\n")
		_, err = conn.Read(make([]byte, 1))
		harness.Must(t, err)
	}
	s.tap.Await(crowd, "ssetap_frames_total")
	return s, killClient
}

func TestEveryStreamOfAKilledClientHasItsCause(t *testing.T) {
	s, killClient := startCrowd(t)
	var others []*call
	for range 10 {
		others = append(others, s.ask().stream().send(word))
	}
	killClient()
	s.tap.Await(crowd, "ssetap_aborts_total", "cause", "client_left")
	for _, c := range others {
		c.end(done)
	}
	s.tap.Await(float64(len(others)), "ssetap_streams_total", "outcome", "complete")
}

// The settings that let Envoy queue so much for the tap must not let a frozen one hold anybody up.
func TestAMassAbortUnderAFrozenTapHarmsNoOtherStream(t *testing.T) {
	s, killClient := startCrowd(t)
	other := s.ask().stream().send(word)
	harness.Must(t, s.tap.Signal(syscall.SIGSTOP))
	killClient()
	other.end(strings.Repeat(word, 4<<20/len(word)), done)
	s.ask().stream().end(word, done)
	harness.Must(t, s.envoy.AwaitTaps(t.Context(), 0))
	harness.Must(t, s.tap.Signal(syscall.SIGCONT))
	s.tap.Records(crowd)
	if failed := s.tap.Await(0, "ssetap_streams_active").Sum("ssetap_requests_ended_total", "state", "failed"); failed > 0 {
		t.Errorf("the tap blamed its own trouble on %v requests", failed)
	}
}
