package mock

import (
	"context"
	"encoding/json"
	"net/http"
	"path"

	"github.com/coder/websocket"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// maxWaitingTurns bounds the turns that a socket's client has asked for and that have not begun. Past it, the mock
// reads no more until one does.
const maxWaitingTurns = 16

// socketMessages puts each event in a text message of its own.
var socketMessages = framing{
	encode: func(e event) []byte { return e.data },
	faults: []Fault{Stall, Truncate, Reset, InBandError, Close, NeverBegins},
}

// protocol is what one API says in a socket. The goroutine that reads the socket calls it.
type protocol interface {
	// greeting returns the messages with which the server opens.
	greeting() []event
	// receive returns the replies to a client's message, and the turn that it asks for, if any.
	receive(message []byte) ([]event, *turn)
}

// turn is an answer that a socket's client has asked for.
type turn struct {
	api     *api
	request request
}

// protocolAt returns a new session of the API at the request's path, or nil.
func protocolAt(r *http.Request) protocol {
	switch path.Base(r.URL.Path) {
	case "realtime":
		return &realtimeSession{model: r.URL.Query().Get("model")}
	case "responses":
		return responsesSession{}
	}
	return nil
}

// serveSocket reports a Record for each turn, or one for a handshake that fails.
func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	next := arrival{place: s.arrivals.Add(1), header: r.Header, model: r.URL.Query().Get("model"), turn: 1}
	session := protocolAt(r)
	conn, failure := s.accept(w, r, session, next)
	if conn == nil {
		failure.Model = next.model
		s.report(r, failure)
		return
	}
	defer func() { _ = conn.CloseNow() }()

	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	to := &socket{ctx: ctx, conn: conn}
	turns := make(chan *turn, maxWaitingTurns)
	go func() {
		defer close(turns)
		defer cancel()
		to.listen(session, turns)
	}()
	for asked := range turns {
		next.model = asked.request.Model
		record := s.serveTurn(to, asked, next)
		record.Model, record.Turn = next.model, next.turn
		s.report(r, record)
		if to.closed || record.Outcome == refclient.Aborted {
			return
		}
		next.turn++
	}
}

// accept returns the open socket, or else the record of its handshake.
func (s *Server) accept(w http.ResponseWriter, r *http.Request, session protocol, a arrival) (*websocket.Conn, Record) {
	p, err := s.config.planFor(a)
	switch {
	case err != nil:
		return nil, refuse(w, http.StatusBadRequest, err.Error())
	case s.upstream != nil:
		return nil, refuse(w, http.StatusNotImplemented, "the mock relays no socket to an upstream")
	case session == nil:
		return nil, refuse(w, http.StatusNotFound, "no such socket; try /v1/realtime or /v1/responses")
	}
	if record, failed := failBeforeHeaders(w, r, p.fault); failed {
		return nil, record
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{
		CompressionMode: websocket.CompressionContextTakeover,
		Subprotocols:    []string{"realtime"}, // A browser offers this beside its key, and needs one to be chosen.
	})
	if err != nil {
		return nil, ended(refclient.HTTPError) // Accept has answered.
	}
	conn.SetReadLimit(maxRequestBytes)
	return conn, Record{}
}

func (s *Server) serveTurn(to *socket, asked *turn, a arrival) Record {
	p, _ := s.config.planFor(a) // The handshake has checked the headers.
	p.fault = asked.api.admit(p.fault)
	switch p.fault {
	case NeverBegins, Hang:
		<-to.ctx.Done()
		return Record{Fault: NeverBegins, Account: ended(refclient.Aborted).Account}
	case HTTPError:
		_ = to.write(socketError(http.StatusServiceUnavailable, injected).data)
		return Record{Fault: p.fault, Account: ended(refclient.HTTPError).Account}
	}
	if !s.takeSlot(to.ctx) {
		return ended(refclient.Aborted)
	}
	defer s.freeSlot()
	return sendStream(to.ctx, to, asked.api, asked.request, p)
}

// socket is the channel of a WebSocket's turns.
type socket struct {
	ctx    context.Context // It ends when the client leaves.
	conn   *websocket.Conn
	closed bool // A fault has closed it.
}

// listen answers the client's messages and passes on the turns that they ask for, until the socket ends.
func (s *socket) listen(session protocol, turns chan<- *turn) {
	for replies := session.greeting(); ; {
		for _, reply := range replies {
			_ = s.write(reply.data) // The next read reports a client that has left.
		}
		_, message, err := s.conn.Read(s.ctx)
		if err != nil {
			return
		}
		var asked *turn
		replies, asked = session.receive(message)
		if asked == nil {
			continue
		}
		select {
		case turns <- asked:
		case <-s.ctx.Done():
			return
		}
	}
}

func (s *socket) write(event []byte) error { return s.conn.Write(s.ctx, websocket.MessageText, event) }

func (s *socket) breakOff(fault Fault) error {
	code := websocket.StatusNormalClosure
	if fault == Close {
		code = websocket.StatusInternalError
	}
	s.closed = true
	_ = s.conn.Close(code, injected) // The turn is over, whether or not the client answers.
	return nil
}

func (s *socket) end() error { return nil }

// socketError returns the event that refuses a client's message.
func socketError(status int, message string) event {
	failure := object{"type": "mock_error", "code": "mock_error", "message": message, "param": nil}
	return typed("error", object{"status": status, "error": failure})
}

// responsesSession is the Responses API in a socket. Its turns run one after another, whatever their lanes.
type responsesSession struct{}

var responsesSocketAPI = api{
	framing: &socketMessages, stream: responsesAPI.stream, failure: responseFailed,
	faults: []Fault{HTTPError, Hang, ToolArguments, ToolCallIdentity, Sequence, EmptyAnswer, FailedFinish},
	calls:  streamedCalls, reasons: true,
}

func (responsesSession) greeting() []event { return nil }

func (responsesSession) receive(message []byte) ([]event, *turn) {
	var asked struct {
		Type string `json:"type"`
		request
	}
	switch err := json.Unmarshal(message, &asked); {
	case err != nil || asked.Type != "response.create":
		return []event{socketError(http.StatusBadRequest, "the message is not a response.create in JSON")}, nil
	case asked.hasLongName():
		return []event{socketError(http.StatusBadRequest, longName)}, nil
	}
	return nil, &turn{api: &responsesSocketAPI, request: asked.request}
}
