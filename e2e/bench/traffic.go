//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	done       = "data: [DONE]\n\n"
	tokenModel = "meta-llama/Llama-3.1-8B-Instruct"
)

// shortPrompt is the body of a request unless its exchange has another.
var shortPrompt = promptOf(0, true)

// promptOf returns a chat request with this much text. The model comes after it, as from OpenAI's Python SDK.
func promptOf(size int, stream bool) []byte {
	return fmt.Appendf(nil, `{"messages":[{"role":"user","content":"%s"}],"model":"%s","stream":%t}`,
		prose(size), tokenModel, stream)
}

// prose returns about this many bytes for a JSON string, with the escapes that real text has.
func prose(size int) string {
	const line = `The keeper wrote \"calm\" in the log each night, and then climbed the stairs to trim the lamp.\n`
	return strings.Repeat(line, size/len(line))
}

// frame is 300 bytes, and as hard to read as vLLM's.
var frame = frameOf(tokenModel)

func frameOf(model string) []byte {
	return []byte(`data: {"id":"chatcmpl-8f3a1c9e4b7d42a6905e1f7c3d2b6a48","object":"chat.completion.chunk",` +
		`"created":1767225600,"model":"` + model + `","system_fingerprint":"fp_4c1e9a7b2d30a",` +
		`"choices":[{"index":0,"delta":{"content":" quietly"},"logprobs":null,"finish_reason":null}],` +
		`"usage":null}` + "\n\n")
}

// traffic is the upstream and the clients. They share a process, and so a clock.
type traffic struct {
	address      string
	http1, http2 *http.Client
	// bulk has connections of its own, as the clients of a flood do.
	bulk    *http.Client
	streams sync.Map
	numbers atomic.Int64
}

// exchange is one request. Its client and its upstream each check that they get the very bytes that the other sent.
type exchange struct {
	http2    bool
	encoding string
	prompt   []byte
	json     bool // The answer is one JSON body.
	// serve is the upstream. Each call of send is one write to the network.
	serve func(send func([]byte))
	bulk  bool
	// received, if set, is told how many bytes the client has after each read.
	received func(total int)

	sent chan uint32
}

func newTraffic() *traffic {
	var both, only http.Protocols
	both.SetHTTP1(true)
	both.SetUnencryptedHTTP2(true)
	only.SetUnencryptedHTTP2(true)
	t := &traffic{
		http1: newClient(&http.Transport{MaxIdleConnsPerHost: 1000}),
		bulk:  newClient(&http.Transport{MaxIdleConnsPerHost: 1000}),
		http2: newClient(&http.Transport{Protocols: &only}),
	}
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	t.address = l.Addr().String()
	server := &http.Server{Handler: t, Protocols: &both, HTTP2: &http.HTTP2Config{MaxConcurrentStreams: 1024}}
	go func() { check(server.Serve(l)) }()
	return t
}

func newClient(transport *http.Transport) *http.Client {
	transport.DisableCompression = true
	return &http.Client{Timeout: 3 * time.Minute, Transport: transport}
}

func (t *traffic) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	found, _ := t.streams.LoadAndDelete(r.Header.Get("x-request-id"))
	found.(http.Handler).ServeHTTP(w, r)
}

// expect has the upstream serve one request so, and returns the id that the request must have.
func (t *traffic) expect(g *proxy, upstream http.Handler) string {
	id := strconv.FormatInt(t.numbers.Add(1), 10)
	t.streams.Store(id, upstream)
	g.requests.Add(1)
	return id
}

func (e *exchange) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	mustReceive(r.Body, e.prompt)
	w.Header().Set("content-type", "text/event-stream")
	if e.json {
		w.Header().Set("content-type", "application/json")
	}
	if e.encoding != "" {
		w.Header().Set("content-encoding", e.encoding)
	}
	w.(http.Flusher).Flush()
	var sum uint32
	e.serve(func(chunk []byte) {
		must(w.Write(chunk))
		w.(http.Flusher).Flush()
		sum = crc32.Update(sum, crc32.IEEETable, chunk)
	})
	e.sent <- sum
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// mustReceive reads as many bytes as were sent, and ends the program unless they are the same.
func mustReceive(from io.Reader, sent []byte) {
	buffer := make([]byte, min(len(sent), 16<<10))
	for len(sent) > 0 {
		n, err := from.Read(buffer[:min(len(buffer), len(sent))])
		if !bytes.Equal(buffer[:n], sent[:n]) || err != nil && n < len(sent) {
			check(errors.Join(errors.New("the gateway changed or cut the bytes of a prompt or a socket"), err))
		}
		sent = sent[n:]
	}
}

// run returns the request's id.
func (t *traffic) run(g *proxy, e *exchange) string {
	client := t.http1
	if e.prompt == nil {
		e.prompt = shortPrompt
	}
	e.sent = make(chan uint32, 1)
	if e.http2 {
		client = t.http2
	}
	if e.bulk {
		client = t.bulk
	}
	id := t.expect(g, e)
	request := must(http.NewRequest(http.MethodPost, g.URL+"/v1/chat/completions", bytes.NewReader(e.prompt)))
	request.Header.Set("content-type", "application/json")
	request.Header.Set("x-request-id", id)
	response, err := client.Do(request)
	check(err)
	defer func() { _ = response.Body.Close() }()
	buffer := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buffer)
	var sum uint32
	for n, total := 0, 0; err == nil; {
		n, err = response.Body.Read(buffer[:])
		total += n
		if n > 0 && e.received != nil {
			e.received(total)
		}
		sum = crc32.Update(sum, crc32.IEEETable, buffer[:n])
	}
	if !errors.Is(err, io.EOF) || response.StatusCode != http.StatusOK || sum != <-e.sent {
		check(fmt.Errorf("%v harmed a response: %s, %w", g.setup, response.Status, err))
	}
	return id
}

// together runs n things at once.
func together(n int, work func(i int)) {
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { work(i) })
	}
	all.Wait()
}

// pacedStream is when each frame of a stream was sent and received.
type pacedStream struct {
	id             string
	sent, received []time.Time
}

// pace sends frames on n streams, which take even turns.
func (t *traffic) pace(g *proxy, n, frames int, interval time.Duration) []pacedStream {
	return t.paceAfter(shortPrompt, g, n, frames, interval)
}

// paceAfter is pace for requests with this body.
func (t *traffic) paceAfter(prompt []byte, g *proxy, n, frames int, interval time.Duration) []pacedStream {
	streams := make([]pacedStream, n)
	begin := time.Now().Add(time.Duration(n) * time.Millisecond)
	together(n, func(i int) {
		s := &streams[i]
		s.id = t.run(g, &exchange{
			prompt: prompt,
			serve: func(send func([]byte)) {
				for k := range frames {
					time.Sleep(time.Until(begin.Add(interval * time.Duration(k*n+i) / time.Duration(n))))
					s.sent = append(s.sent, time.Now())
					send(frame)
				}
				send([]byte(done))
			},
			received: func(total int) {
				for now := time.Now(); len(s.received) < total/len(frame); {
					s.received = append(s.received, now)
				}
			},
		})
	})
	return streams
}

// delays returns each frame's time from the upstream to the client, in microseconds.
func delays(streams []pacedStream) (all []float64) {
	for _, s := range streams {
		for i, sent := range s.sent {
			all = append(all, float64(s.received[i].Sub(sent))/1e3)
		}
	}
	return all
}

// lockstep sends each frame once the client has the one before, for as long as more says.
func (t *traffic) lockstep(g *proxy, more func(sent int) bool) (frames int) {
	arrived := make(chan struct{}, 2)
	t.run(g, &exchange{
		serve: func(send func([]byte)) {
			for ; more(frames); frames++ {
				send(frame)
				<-arrived
			}
			send([]byte(done))
		},
		received: func(total int) {
			if total%len(frame) == 0 {
				arrived <- struct{}{}
			}
		},
	})
	return frames
}

// block is 64 KB of frames. Their model is not tokenModel, so that the tap counts them apart.
var block = bytes.Repeat(frameOf("meta-llama/Llama-3.1-8B-Unpaced0"), 64<<10/len(frame))

// whole sends a body at once.
func whole(body ...[]byte) func(func([]byte)) {
	return func(send func([]byte)) {
		for _, chunk := range body {
			send(chunk)
		}
	}
}
