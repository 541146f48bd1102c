package exchange

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ssetap/ssetap/internal/measure"
	"github.com/ssetap/ssetap/internal/measure/request"
)

// readPath takes the model and the streaming mode that the request's target names.
func (x *Exchange) readPath() {
	r := &x.request
	x.model, x.asked.Stream, x.streamsByDefault = measure.AskedByPath(r.path + "?" + r.query)
	x.model, r.query = strings.Clone(x.model), ""
}

// RequestBody takes the next chunk that the client sent, and does not retain it. It reports whether it wants more.
func (x *Exchange) RequestBody(at Moment, chunk []byte) (more bool) {
	if x.socket != nil {
		x.socket.client.write(at, chunk)
		return x.passedOver == ""
	}
	if x.uploadOver {
		return false
	}
	if x.upload == nil {
		x.upload = request.NewReader(x.request.contentEncoding, x.host.Spend)
	}
	if x.upload == nil || !x.upload.Write(chunk) {
		x.StopUpload()
	}
	return !x.uploadOver
}

// WantsRequestBody reports whether RequestBody would read a chunk.
func (x *Exchange) WantsRequestBody() bool { return !x.uploadOver || x.socket != nil }

// StopUpload ends the reading of the request's body, and keeps what it has told so far.
func (x *Exchange) StopUpload() {
	upload := x.upload
	x.upload, x.uploadOver = nil, true
	if upload == nil {
		return
	}
	body := upload.Close()
	x.model = cmp.Or(body.Model, x.model)
	x.asked.IncludeUsage, x.asked.WarmUp = body.IncludeUsage, body.WarmUp
	x.asked.Stream = cmp.Or(x.asked.Stream, body.Stream)
	// Only a known API has a known default.
	if x.asked.Stream == nil && body.UsesDefault && x.request.isModelPath {
		x.asked.Stream = new(x.streamsByDefault)
	}
	x.watch.Update(x.summary())
}

// mayAskModel reports whether the request alone allows that it asks a model. A path that was never told may have.
//
// A stream is known by its frames at any path. So asking a model for one counts at any path too, or else the requests
// that get no frame would be missing from the model's share of trouble.
func (x *Exchange) mayAskModel() bool {
	r := &x.request
	if r.Method == "OPTIONS" || r.Method == "HEAD" {
		return false
	}
	return r.path == "" || r.isModelPath || x.model != "" && x.wantsStream()
}

func (x *Exchange) wantsStream() bool { return x.asked.Stream != nil && *x.asked.Stream }

// Asks returns a text that is the same for requests that ask the same path for the same model in the same way.
func (x *Exchange) Asks() string {
	return fmt.Sprintf("%s %s %t", x.request.path, x.model, x.wantsStream())
}
