//go:build linux

package main

import (
	"bytes"
	"compress/flate"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	soundChunk = 100 * time.Millisecond
	chunkBytes = 4800 // Of 16-bit samples at 24 kHz.
)

// callScript is a call to OpenAI's Realtime API, in which both sides send sound all the time. Its frames are made
// once for all calls: a WebSocket library would take the machine's cores to mask and compress them for each.
type callScript struct {
	compressed     bool
	client, server *speaker
}

func newCallScript(turns int, compressed bool) *callScript {
	client, server := newSpeaker(true, compressed), newSpeaker(false, compressed)
	server.say(`{"type":"session.created","session":{"type":"realtime","model":"gpt-realtime"}}`)
	for n := range turns {
		server.say(`{"type":"input_audio_buffer.speech_stopped","audio_end_ms":%d,"item_id":"item_user"}`, n*3000)
		server.say(`{"type":"response.created","response":{"id":"resp_%d","status":"in_progress","output":[]}}`, n)
		for left := turn; left > 0; left -= soundChunk {
			client.say(`{"type":"input_audio_buffer.append","audio":"%s"}`, noise())
			server.say(`{"type":"response.output_audio.delta","event_id":"event_C9G8pqbTEddBSIxbBN6Os",`+
				`"response_id":"resp_%d","item_id":"item_%d","output_index":0,"content_index":0,"delta":"%s"}`,
				n, n, noise())
			if left == soundChunk {
				server.say(`{"type":"response.done","response":{"id":"resp_%d","status":"completed",`+
					`"usage":{"input_tokens":120,"output_tokens":60,"total_tokens":180}}}`, n)
			}
			client.endChunk()
			server.endChunk()
		}
	}
	return &callScript{compressed, client, server}
}

// noise returns a chunk of sound in base64. Like speech, it hardly compresses.
func noise() string {
	pcm := make([]byte, chunkBytes)
	must(rand.Read(pcm))
	return base64.StdEncoding.EncodeToString(pcm)
}

// speaker holds what one side of a call puts on the wire.
type speaker struct {
	all  []byte
	ends []int // Where in all each soundChunk's frames end.

	masked   bool
	deflater *flate.Writer // It keeps its context from one message to the next. It is nil without compression.
	deflated bytes.Buffer
}

// The first byte of a whole frame, by RFC 6455 and RFC 7692.
const (
	textFrame, closeFrame = 0x81, 0x88
	compressedBit         = 0x40
)

func newSpeaker(masked, compressed bool) *speaker {
	s := &speaker{masked: masked}
	if compressed {
		s.deflater = must(flate.NewWriter(&s.deflated, flate.DefaultCompression))
	}
	return s
}

func (s *speaker) say(format string, args ...any) {
	first, payload := byte(textFrame), fmt.Appendf(nil, format, args...)
	if s.deflater != nil {
		s.deflated.Reset()
		must(s.deflater.Write(payload))
		check(s.deflater.Flush())
		first, payload = first|compressedBit, bytes.TrimSuffix(s.deflated.Bytes(), []byte{0, 0, 0xff, 0xff})
	}
	s.all = append(s.all, s.frame(first, payload)...)
}

func (s *speaker) endChunk() { s.ends = append(s.ends, len(s.all)) }

func (s *speaker) goodbye() []byte {
	const normalClosure = 1000
	return s.frame(closeFrame, binary.BigEndian.AppendUint16(nil, normalClosure))
}

// frame takes a payload of less than 64 KiB.
func (s *speaker) frame(first byte, payload []byte) []byte {
	const longLength, maskBit = 126, 0x80
	frame := []byte{first, byte(min(len(payload), longLength))}
	if len(payload) >= longLength {
		frame = binary.BigEndian.AppendUint16(frame, uint16(len(payload)))
	}
	var key [4]byte
	if s.masked {
		key = [4]byte{0x37, 0xfa, 0x21, 0x3d}
		frame[1] |= maskBit
		frame = append(frame, key[:]...)
	}
	for i, c := range payload {
		frame = append(frame, c^key[i%len(key)])
	}
	return frame
}

// speak writes the frames in real time.
func (s *speaker) speak(to io.Writer, begin time.Time) {
	start := 0
	for i, end := range s.ends {
		time.Sleep(time.Until(begin.Add(time.Duration(i) * soundChunk)))
		must(to.Write(s.all[start:end]))
		start = end
	}
}

// call is both ends of an open socket.
type call struct {
	script         *callScript
	client, server io.ReadWriteCloser
}

// dial shakes hands through the gateway. The key and its answer are the example in RFC 6455.
func (t *traffic) dial(g *proxy, script *callScript) *call {
	upgrade := http.Header{"Connection": {"Upgrade"}, "Upgrade": {"websocket"}}
	if script.compressed {
		upgrade.Set("Sec-WebSocket-Extensions", "permessage-deflate")
	}
	accepted := make(chan io.ReadWriteCloser, 1)
	id := t.expect(g, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		check(err)
		reply := bytes.NewBufferString("HTTP/1.1 101 Switching Protocols\r\n")
		check(upgrade.Write(reply))
		reply.WriteString("Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n\r\n")
		must(reply.WriteTo(conn))
		accepted <- conn
	}))

	request := must(http.NewRequest(http.MethodGet, g.URL+"/v1/realtime?model=gpt-realtime", nil))
	request.Header = upgrade.Clone()
	request.Header.Set("Sec-WebSocket-Key", "dGhlIHNhbXBsZSBub25jZQ==")
	request.Header.Set("Sec-WebSocket-Version", "13")
	request.Header.Set("x-request-id", id)
	response, err := t.http1.Transport.RoundTrip(request) //nolint:bodyclose // It is the socket, which play closes.
	check(err)
	if response.StatusCode != http.StatusSwitchingProtocols {
		check(fmt.Errorf("%v refused a socket: %s", g.setup, response.Status))
	}
	return &call{script: script, client: response.Body.(io.ReadWriteCloser), server: <-accepted}
}

// play runs the call from this moment until the client has hung up. Each end checks every byte.
func (c *call) play(begin time.Time) {
	client, server := c.script.client, c.script.server
	roles := []func(){
		func() { client.speak(c.client, begin) },
		func() { server.speak(c.server, begin) },
		func() { mustReceive(c.server, client.all) },
		func() { mustReceive(c.client, server.all) },
	}
	together(len(roles), func(i int) { roles[i]() })
	must(c.client.Write(client.goodbye()))
	mustReceive(c.server, client.goodbye())
	must(c.server.Write(server.goodbye()))
	mustReceive(c.client, server.goodbye())
	check(c.server.Close())
	check(c.client.Close())
}
