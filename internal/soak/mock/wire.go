package mock

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"net/http"
	"time"
)

const (
	splitPause    = time.Millisecond // Long enough for the halves to stay apart in a proxy.
	coalesceCount = 3
)

// wire writes events to the response, under the faults that concern only their delivery.
type wire struct {
	plan
	response http.ResponseWriter
	gzip     *gzip.Writer
	held     int // Events written and not flushed.
}

// openWire sends the response headers.
func openWire(response http.ResponseWriter, p plan, contentType string) *wire {
	w := &wire{plan: p, response: response}
	response.Header().Set("Content-Type", contentType)
	response.Header().Set("Cache-Control", "no-cache")
	if p.fault == BadEncoding {
		response.Header().Set("Content-Encoding", "gzip")
		w.gzip = gzip.NewWriter(response)
	}
	_ = w.flush(nil) // The next write reports a client that has left.
	return w
}

func (w *wire) write(event []byte) error {
	cut := 0
	switch w.fault {
	case Split:
		cut = 1 + w.random.IntN(max(1, len(event)-1))
	case SplitPrefix:
		if at := bytes.Index(event, []byte("data: ")); at >= 0 {
			cut = at + len("data: ")
		}
	case Coalesce:
		w.held = (w.held + 1) % coalesceCount
		if w.held != 0 {
			_, err := w.response.Write(event)
			return err
		}
	case BadEncoding:
		_, err := w.gzip.Write(event)
		return cmp.Or(err, w.gzip.Flush(), w.flush(nil))
	}
	if cut > 0 {
		if err := w.flush(event[:cut]); err != nil {
			return err
		}
		time.Sleep(splitPause)
	}
	return w.flush(event[cut:])
}

func (w *wire) flush(data []byte) error {
	_, err := w.response.Write(data)
	return cmp.Or(err, http.NewResponseController(w.response).Flush())
}

// breakOff ends a gzip body with deflate blocks of the reserved type, which no decoder accepts.
func (w *wire) breakOff(fault Fault) error {
	if fault != BadEncoding {
		return nil
	}
	err := w.gzip.Flush()
	w.gzip = nil
	return cmp.Or(err, w.flush(bytes.Repeat([]byte{0xff}, 16)))
}

func (w *wire) end() error {
	if w.gzip != nil {
		return w.gzip.Close()
	}
	return nil
}
