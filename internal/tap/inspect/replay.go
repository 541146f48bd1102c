package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/tap/inspect/capture"
	"github.com/ssetap/ssetap/internal/telemetry"
	"github.com/ssetap/ssetap/sse/record"
)

// replayer feeds the responses of one input to exchanges.
type replayer struct {
	Options
	source *timedReader
	buffer []byte
}

// replay returns the record of a response, or one for each turn of a socket. With an error, a record says only what
// was asked.
func (p *replayer) replay(response *capture.Response) ([]record.Record, error) {
	var records []record.Record
	options := exchange.Options{
		IgnoreDefects: p.IgnoreDefects, MaxFrameBytes: p.MaxFrameBytes,
		OnEnd: func(ended *telemetry.Ended) { records = append(records, ended.Record) },
	}
	if len(response.Messages) > 0 {
		p.replaySocket(&options, response)
		return records, nil
	}
	err := p.replayHTTP(&options, response)
	if err != nil {
		return records, err
	}
	r := &records[0]
	isBare := response.Status == 0
	if isBare && r.Bytes == 0 && r.Outcome == record.Complete {
		return nil, errors.New("the input is empty") // As from a curl that could not connect.
	}
	if isBare {
		r.Headers = nil
	}
	if !p.Live {
		r.Times = record.Times{}
	}
	return records, nil
}

func (p *replayer) replayHTTP(options *exchange.Options, response *capture.Response) error {
	var place exchange.Place
	if p.Live {
		options.StallAfter, place.StartedAt = p.StallAfter, p.source.start.UTC()
	}
	var x exchange.Exchange
	x.Begin(options, place, p.requestOf(&response.Request))
	if body := response.Request.Body; body != nil {
		// A request that cannot be read changes nothing about its answer.
		_ = p.feed(body, func(chunk []byte) bool { return x.RequestBody(exchange.Moment{}, chunk) })
	}

	if response.Failed && response.Status == 0 {
		x.End(exchange.End{Cut: true})
		return nil
	}
	head := p.headOf(response)
	skip := x.Respond(exchange.Moment{At: response.HeadersAt}, head)
	var err error
	if skip == "" {
		err = p.feed(response.Body, func(chunk []byte) bool { return x.ResponseBody(p.now(), chunk) == "" })
	}
	end := exchange.End{At: p.now()}
	switch {
	case skip == record.UnsupportedEncoding:
		err = fmt.Errorf("%q: %w", head.ContentEncoding, measure.ErrUnsupportedEncoding)
	case x.IsHTTPError():
		err = nil // Its status says enough.
	case errors.Is(err, capture.ErrBroken):
		end.Cut, err = true, nil
	case errors.Is(err, context.Canceled):
		end.Cut, end.Cause, err = true, record.ClientLeft, nil
	}
	x.End(end)
	return err
}

func (p *replayer) requestOf(saved *capture.Request) exchange.Request {
	request := exchange.Request{Method: cmp.Or(p.Method, saved.Method)}
	request.SetTarget(cmp.Or(p.Path, saved.Path+saved.Query))
	request.SetHeader("x-request-id", saved.RequestID)
	request.SetHeader("traceparent", saved.Traceparent)
	request.SetHeader("content-encoding", saved.ContentEncoding)
	return request
}

func (p *replayer) headOf(saved *capture.Response) exchange.Response {
	head := exchange.Response{
		Status:      cmp.Or(saved.Status, http.StatusOK),
		ContentType: saved.ContentType, ContentEncoding: cmp.Or(p.ContentEncoding, saved.ContentEncoding),
	}
	head.SetHeader("x-request-id", saved.RequestID)
	head.SetHeader("x-amzn-errortype", saved.AWSErrorType)
	return head
}

func (p *replayer) now() exchange.Moment { return exchange.Moment{At: p.source.arrival()} }

// feed passes a body on in chunks, until it ends or write wants no more. The end of the body is no error.
func (p *replayer) feed(body io.Reader, write func(chunk []byte) (more bool)) error {
	if p.buffer == nil {
		p.buffer = make([]byte, readBytes)
	}
	offset := 0
	for {
		n, err := body.Read(p.buffer)
		for rest := p.buffer[:n]; len(rest) > 0; {
			size := len(rest)
			if p.ChunkBytes > 0 {
				size = min(size, p.ChunkBytes-offset%p.ChunkBytes)
			}
			if !write(rest[:size]) {
				return nil
			}
			rest = rest[size:]
			offset += size
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
