// Package sockets tests WebSockets through a real Envoy and tap.
package sockets

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/measure/websocket/wsframe"
	"github.com/ssetap/ssetap/internal/soak/gateway"
	"github.com/ssetap/ssetap/internal/testkit/wsrecording"
	"github.com/ssetap/ssetap/sse/record"
)

// canary stands for a credential or speech.
const canary = wsrecording.CloseReason

// rig is Envoy and a tap in front of a backend whose sockets the test itself speaks for.
type rig struct {
	backend net.Listener
	envoy   *gateway.Envoy
	tap     *harness.Tap
}

func startRig(t *testing.T, form harness.Form, tapFlags ...string) *rig {
	backend, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { backend.Close() })
	r := &rig{backend: backend}
	r.envoy, r.tap = harness.Start(t, form, backend.Addr().String(), tapFlags...)
	return r
}

// side is one end of a socket.
type side struct {
	net.Conn
	in     *bufio.Reader
	sender wsframe.Sender
}

func newSide(t *testing.T, conn net.Conn, err error) *side {
	t.Helper()
	harness.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	harness.Must(t, conn.SetDeadline(time.Now().Add(2*time.Minute)))
	return &side{Conn: conn, in: bufio.NewReader(conn)}
}

// call is both ends of one socket.
type call struct {
	t              *testing.T
	client, server *side
}

// dial opens a socket that has a canary wherever a key can travel. The sender tells how both sides write.
func (r *rig) dial(t *testing.T, id, target string, sender wsframe.Sender) *call {
	t.Helper()
	upgrade := "Connection: Upgrade\r\nUpgrade: websocket\r\n"
	if sender.Compressed {
		upgrade += "Sec-WebSocket-Extensions: permessage-deflate\r\n"
	}
	separator := map[bool]string{false: "?", true: "&"}[strings.Contains(target, "?")]

	conn, err := net.Dial("tcp", strings.TrimPrefix(r.envoy.URL, "http://"))
	c := &call{t: t, client: newSide(t, conn, err)}
	fmt.Fprintf(c.client, "GET %s%skey=%[3]s&access_token=%[3]s HTTP/1.1\r\nHost: model.test\r\nX-Request-Id: %[4]s\r\n"+
		"Authorization: Bearer %[3]s\r\nApi-Key: %[3]s\r\nX-Goog-Api-Key: %[3]s\r\n"+
		"Sec-WebSocket-Protocol: realtime, openai-insecure-api-key.%[3]s\r\n"+
		"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n%[5]s\r\n",
		target, separator, canary, id, upgrade)

	conn, err = r.backend.Accept()
	c.server = newSide(t, conn, err)
	_, err = http.ReadRequest(c.server.in)
	harness.Must(t, err)
	fmt.Fprintf(c.server, "HTTP/1.1 101 Switching Protocols\r\nSec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n"+
		"Sec-WebSocket-Protocol: openai-insecure-api-key.%s\r\n%s\r\n", canary, upgrade)
	response, err := http.ReadResponse(c.client.in, nil)
	harness.Must(t, err)
	response.Body.Close()
	if response.StatusCode != http.StatusSwitchingProtocols {
		t.Fatalf("the handshake gave %s", response.Status)
	}
	c.client.sender, c.server.sender = sender, sender
	c.client.sender.Masked = true
	return c
}

// send sends each message, and waits until the other side has had exactly its bytes.
func (c *call) send(messages ...wsrecording.Message) {
	c.t.Helper()
	for _, m := range messages {
		from, to := c.server, c.client
		if m.FromClient() {
			from, to = to, from
		}
		wire := m.Wire(&from.sender)
		go from.Write(wire)
		arrived := make([]byte, len(wire))
		_, err := io.ReadFull(to.in, arrived)
		harness.Must(c.t, err)
		if !bytes.Equal(arrived, wire) {
			c.t.Fatalf("%d bytes from the %s were changed", len(wire), m.From)
		}
	}
}

// records waits for at least n records with this request id, and returns all of them.
func (r *rig) records(t *testing.T, id string, n int) (found []record.Record) {
	t.Helper()
	harness.Eventually(t, func() error {
		found = nil
		for _, fields := range r.tap.Records(0) {
			if fields["request_id"] != id {
				continue
			}
			line, _ := json.Marshal(fields)
			found = append(found, record.Record{})
			harness.Must(t, json.Unmarshal(line, &found[len(found)-1]))
		}
		if len(found) < n {
			return fmt.Errorf("%s has %d records, want %d: %+v", id, len(found), n, found)
		}
		return nil
	})
	return found
}
