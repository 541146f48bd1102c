package dialect

import (
	"slices"

	"github.com/ssetap/ssetap/internal/measure/framing"
	"github.com/ssetap/ssetap/sse/record"
)

// responsesSocketAPI is the Responses API over a WebSocket, whose events are those that it has over SSE.
var responsesSocketAPI = &socketAPI{
	dialect: OpenAIResponses,
	opens: func(p *probe) match {
		return matchIf(string(p.kind) == "response.create" && p.has("model"), proves)
	},
	newRouter: func(c *Conversation) router { return &responsesRouter{Conversation: c} },
}

// responsesRouter goes by lanes, since deltas name no response. The requests of one lane are answered in order.
type responsesRouter struct {
	*Conversation
	requests []laneRequest
}

type laneRequest struct {
	turn Turn
	// lane is a hash of the stream_id, or 0.
	lane  uint64
	begun bool
	// afterError reports that the request before it ended in an error event, which a response.failed may still follow.
	afterError bool
}

func (s *responsesRouter) fromClient() {
	var kind, lane, model []byte
	var isWarmUp bool
	for key := range s.json.Fields {
		switch string(key) {
		case "type":
			kind = s.json.Text()
		case "stream_id":
			lane = s.json.Text()
		case "model":
			model = s.json.Text()
		case "generate":
			isWarmUp = string(s.json.Raw()) == "false" || isWarmUp
		case "prompt_cache_options":
			isWarmUp = s.json.AnyOf("prewarm") || isWarmUp
		}
	}
	if string(kind) == "response.create" {
		s.askFor(model)
		s.enqueue(Requested, hashOf(lane), Asked{WarmUp: isWarmUp})
	}
}

func (s *responsesRouter) enqueue(start TurnStart, lane uint64, asked Asked) {
	turn := s.turns.Open(Opening{Start: start, Model: s.model, NewReader: func() *Reader {
		r := s.newReader(OpenAIResponses.NewReader(), "")
		r.request.Asked = asked
		return r
	}})
	s.requests = append(s.requests, laneRequest{turn: turn, lane: lane})
}

func (s *responsesRouter) fromServer() {
	var kind []byte
	var lane uint64
	var status int64
	for key := range s.json.Fields {
		switch string(key) {
		case "type":
			kind = s.json.Text()
		case "stream_id":
			lane = hashOf(s.json.Text())
		case "status", "status_code":
			status, _ = s.json.Count()
		}
	}
	isBroken := !s.json.AtEnd()
	if string(kind) == "response.created" {
		s.makeReadyFor(lane)
	}
	i := s.firstOf(lane)
	if i < 0 {
		return
	}
	request := &s.requests[i]
	switch {
	case isErrorName(kind):
		s.fail(i, int(status))
	case string(kind) == "response.failed" && request.afterError && !request.begun:
		request.afterError = false
	case isAny(kind, "response.completed", "response.incomplete", "response.failed", "response.cancelled"):
		request.turn.Take()
		s.remove(i).End()
	case hasPrefix(kind, "response.") && !hasPrefix(kind, "response.steer.", "response.inject."):
		request.begun = true
		request.turn.Take()
	case request.begun && (hasPrefix(kind, "response.") || isKeepAlive(kind) || isBroken):
		request.turn.Take()
	}
}

// makeReadyFor sees to it that a lane's first request is the one that a new response answers.
func (s *responsesRouter) makeReadyFor(lane uint64) {
	i := s.firstOf(lane)
	switch {
	case i < 0: // The successor of a steered response has no request.
		s.enqueue(Unseen, lane, Asked{})
	case s.requests[i].begun && slices.ContainsFunc(s.requests[i+1:], inLane(lane)):
		s.remove(i).End() // The server has gone on to the next request, and left this one unfinished.
	}
}

// fail ends a request in an error event.
func (s *responsesRouter) fail(i, status int) {
	request := s.requests[i]
	s.remove(i)
	if next := s.firstOf(request.lane); next >= 0 {
		s.requests[next].afterError = true
	}
	if request.begun || status < 400 || status > 599 {
		request.turn.Take()
		request.turn.End()
		return
	}
	r := s.newReader(OpenAIResponses.NewReader(), "")
	r.Read(&framing.Frame{Data: s.message.Data})
	request.turn.Refuse(status, r.Verdict(record.Error, false).ErrorType)
}

func (s *responsesRouter) firstOf(lane uint64) int { return slices.IndexFunc(s.requests, inLane(lane)) }

func inLane(lane uint64) func(laneRequest) bool {
	return func(r laneRequest) bool { return r.lane == lane }
}

func (s *responsesRouter) remove(i int) Turn {
	turn := s.requests[i].turn
	s.requests = slices.Delete(s.requests, i, i+1)
	return turn
}
