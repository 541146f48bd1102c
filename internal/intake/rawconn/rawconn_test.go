package rawconn

import (
	"net"
	"testing"

	"golang.org/x/net/nettest"
)

func TestItBehavesLikeAConn(t *testing.T) {
	for _, network := range []string{"tcp", "unix"} {
		t.Run(network, func(t *testing.T) {
			t.Parallel()
			nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
				listener, err := nettest.NewLocalListener(network)
				if err != nil {
					return nil, nil, nil, err
				}
				defer listener.Close()
				client, err := net.Dial(network, listener.Addr().String())
				if err != nil {
					return nil, nil, nil, err
				}
				server, err := listener.Accept()
				stop := func() {
					client.Close()
					server.Close()
				}
				return Wrap(client), Wrap(server), stop, err
			})
		})
	}
}
