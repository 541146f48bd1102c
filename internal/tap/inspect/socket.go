package inspect

import (
	"net/http"

	"github.com/ssetap/ssetap/internal/exchange"
	"github.com/ssetap/ssetap/internal/measure/websocket/wsframe"
	"github.com/ssetap/ssetap/internal/tap/inspect/capture"
)

// replaySocket feeds a socket's messages to an exchange, with the times at which they were saved.
func (p *replayer) replaySocket(options *exchange.Options, socket *capture.Response) {
	start := socket.Messages[0].At
	options.StallAfter = p.StallAfter
	request := p.requestOf(&socket.Request)
	request.SeesBothWays = true
	request.SetHeader("upgrade", "websocket")

	var x exchange.Exchange
	x.Begin(options, exchange.Place{StartedAt: start.UTC()}, request)
	head := p.headOf(socket)
	head.Status = http.StatusSwitchingProtocols // Over HTTP/2 the browser saw a 200.
	x.Respond(exchange.Moment{}, head)

	var now exchange.Moment
	var sender wsframe.Sender
	for _, m := range socket.Messages {
		now.At = max(now.At, m.At.Sub(start))
		kind := wsframe.Text
		if m.Binary {
			kind = wsframe.Binary
		}
		if frame := sender.Message(kind, m.Data); m.FromClient {
			x.RequestBody(now, frame)
		} else {
			x.ResponseBody(now, frame)
		}
	}
	x.End(exchange.End{At: now, Cut: socket.Failed})
}
