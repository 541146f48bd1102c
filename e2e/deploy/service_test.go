package deploy

import (
	"io"
	"net"
	"sync"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
)

// service stands in for a ClusterIP Service: it deals each new TCP connection to its next member,
// and a connection stays with a member that has left.
type service struct {
	address string

	mu      sync.Mutex
	members []*harness.Tap
	dealt   int
}

func startService(t *testing.T, members ...*harness.Tap) *service {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	s := &service{address: listener.Addr().String(), members: members}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, s.next())
		}
	}()
	return s
}

func (s *service) setMembers(members ...*harness.Tap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.members = members
}

// next returns the address for a new connection, or "" if there are no members.
func (s *service) next() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.members) == 0 {
		return ""
	}
	s.dealt++
	return s.members[s.dealt%len(s.members)].Address
}

func relay(client net.Conn, address string) {
	defer client.Close()
	if address == "" {
		return
	}
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}
