package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"github.com/ssetap/ssetap/internal/soak/refclient"
)

// socketAPI is what the client knows of an API that is spoken over a WebSocket.
type socketAPI struct {
	read func(data []byte) refclient.Message
	// prepare, if set, sends what must come before the message that asks for a turn.
	prepare func(context.Context, *socket) error
}

// socket is an open WebSocket, in which the client asks for one turn at a time.
type socket struct {
	conn    *websocket.Conn
	request Request
	ended   bool
}

func (c *Client) converse(ctx context.Context, r Request, id string, each func(Result)) {
	s := &socket{request: r}
	handshake := c.limited(ctx, r.LeaveAfter, func(ctx context.Context, _ time.Time) Result {
		return s.open(ctx, c.transport, id)
	})
	if s.conn == nil {
		each(handshake)
		return
	}
	defer func() { _ = s.conn.Close(websocket.StatusNormalClosure, "") }()

	for turn := 1; turn <= max(1, r.Turns) && !s.ended; turn++ {
		if turn > 1 && !Sleep(ctx, r.Pause) {
			return
		}
		unprepared := s.prepare(ctx, c.timeout)
		result := c.limited(ctx, r.LeaveAfter, func(ctx context.Context, began time.Time) Result {
			result := s.turn(ctx, began, unprepared)
			result.judge(c.IgnoredDefects)
			return result
		})
		result.Turn, result.Reused = turn, turn > 1
		each(result)
	}
}

// open sets s.conn, or returns what became of the handshake.
func (s *socket) open(ctx context.Context, transport http.RoundTripper, id string) (failure Result) {
	header := s.request.With("X-Request-Id", id).header
	header.Del("Content-Type")
	options := &websocket.DialOptions{HTTPHeader: header, Host: header.Get("Host"), HTTPClient: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if s.request.Compress {
		options.CompressionMode = websocket.CompressionContextTakeover
	}
	conn, response, err := websocket.Dial(ctx, s.request.URL, options) //nolint:bodyclose // Dial owns the body.
	switch {
	case err == nil:
		s.conn = conn
		s.conn.SetReadLimit(refclient.MaxEventBytes)
	case response == nil:
		failure.Outcome, failure.Cause, failure.Detail = refclient.NoResponse, CauseConnect, err.Error()
	default:
		failure.Status = response.StatusCode
		failure.judgeStatus(nil)
	}
	return failure
}

func (s *socket) prepare(ctx context.Context, limit time.Duration) error {
	if s.request.socket.prepare == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, s.request.ask.Speech+limit)
	defer cancel()
	return s.request.socket.prepare(ctx, s)
}

// turn asks for an answer and reads it to its end. An error from preparing it ends it at once.
func (s *socket) turn(ctx context.Context, began time.Time, err error) Result {
	result := Result{Status: http.StatusSwitchingProtocols}
	reader := &streamReader{Result: &result, request: s.request, began: began}
	if err == nil {
		err = s.conn.Write(ctx, websocket.MessageText, s.request.Body)
	}
	if err == nil {
		err = s.readAnswer(ctx, reader)
	}
	result.Burst = isBurst(reader.outputs)

	var closed websocket.CloseError
	var refused refusal
	switch {
	case err == nil:
		result.Account = reader.tally.End(true)
		return result
	case errors.As(err, &refused):
		result.Status = int(refused)
		result.judgeStatus(nil)
		return result
	case errors.Is(err, errHungUp):
		result.Account, result.Cause = reader.tally.End(false), HungUp
	case errors.As(err, &closed):
		orderly := closed.Code == websocket.StatusNormalClosure || closed.Code == websocket.StatusGoingAway
		reader.tally.Add(refclient.Meaning{Error: !orderly})
		result.Account, result.CloseCode = reader.tally.End(true), int(closed.Code)
	default:
		result.Account, result.Detail = reader.tally.End(false), err.Error()
	}
	s.ended = true
	return result
}

// refusal is the HTTP status in an error that came in place of an answer.
type refusal int

func (r refusal) Error() string { return fmt.Sprint("the turn was refused with status ", int(r)) }

// readAnswer returns nil once the server has ended the turn, well or badly.
func (s *socket) readAnswer(ctx context.Context, reader *streamReader) error {
	for {
		awaited := time.Now()
		_, data, err := s.conn.Read(ctx)
		if err != nil {
			return err
		}
		reader.raw.stamp(awaited)
		message := s.request.socket.read(data)
		if message.Type == "error" && reader.FrameTimes.Count == 0 {
			return refusal(cmp.Or(message.Status, http.StatusBadRequest))
		}
		if message.Type != "error" && !message.IsAboutResponse() {
			continue
		}
		meaning, err := reader.take(message.Event)
		if err != nil || meaning.Terminal || meaning.Error {
			return err
		}
	}
}
