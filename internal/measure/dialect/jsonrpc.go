package dialect

import (
	"bytes"

	"github.com/ssetap/ssetap/internal/measure/jsonscan"
)

// JSONRPC is MCP and A2A. Their terminal event matters when the client hangs up on it, or when an MCP request gets
// no response.
var JSONRPC = &Dialect{
	Name:      "jsonrpc",
	Framings:  overSSE,
	Paths:     append([]string{"/mcp"}, a2aPaths...),
	Detect:    detectJSONRPC,
	NewReader: func() frameReader { return new(jsonrpcReader) },

	Keys: `jsonrpc method task statusUpdate artifactUpdate taskId contextId state final artifact parts text kind
		role messageId`,
	UserKeys: "params result data metadata",
	Feed:     true, EndsAtDone: true, MayBeEmpty: true,
}

var a2aPaths = []string{"/message:stream", "/tasks/*:subscribe"}

// endpointEvent began every session of MCP's first transport. Its data is a URL.
const endpointEvent = "endpoint"

func detectJSONRPC(p *probe) match {
	switch {
	case p.has("jsonrpc", "statusUpdate", "artifactUpdate"), hasPrefix(a2aState(p.at("task")), "TASK_STATE_"):
		return proves
	case string(p.name) == endpointEvent:
		return hints
	}
	return matchIf(p.has("task", "message", "result"), fits)
}

type jsonrpcReader struct {
	// session reports that the stream carries a whole MCP session, and not the answer to one request.
	session bool
	a2a     bool
}

func (j *jsonrpcReader) read(r *Reader) {
	e := &r.event
	var method []byte
	isA2A := false
	for key := range r.json.Fields {
		switch string(key) {
		case "jsonrpc":
			e.own = true
		case "method":
			method = r.json.Text()
		case "result":
			isA2A = readJSONRPCResult(r)
		case "task", "statusUpdate", "artifactUpdate": // A2A's REST form has no wrapper.
			isA2A = true
			noteA2AState(r, a2aState(&r.json))
		case "error":
			r.errorValue()
		}
	}
	if !r.valid() {
		return
	}
	j.a2a = j.a2a || isA2A
	j.session = j.session || string(method) == "notifications/subscriptions/acknowledged"
	if e.failure.reported && (j.isCallersError(r, e.failure.code) || j.isSession(r)) {
		e.failure, e.terminal = failure{excused: true}, true
	}
}

// isCallersError reports whether a code tells of the caller's own mistake or choice, which the server answered well.
func (j *jsonrpcReader) isCallersError(r *Reader, code []byte) bool {
	switch string(code) {
	case "-32700", "-32600", "-32601", "-32602": // The request cannot be parsed, is unknown or is invalid.
		return true
	case "-32800", "-32042", "-32002": // MCP: it was cancelled, a page must be visited, or a resource is unknown.
		return true
	case "-32001", "-32003", "-32004", "-32005", "-32007", "-32008", "-32009": // These stand for HTTP 400 or 404.
		return j.isA2A(r)
	}
	return false
}

func (j *jsonrpcReader) isA2A(r *Reader) bool { return j.a2a || matches(r.request.Path, a2aPaths) }

func (j *jsonrpcReader) isSession(r *Reader) bool {
	return j.session || r.request.Method == "GET" && !j.isA2A(r)
}

// complete is false for an MCP request that got no response, unless an event id lets the client resume its stream.
func (j *jsonrpcReader) complete(r *Reader) bool {
	return r.request.Method != "POST" || r.sawID || j.session || j.isA2A(r)
}

// readOther takes a batch of messages, or the URL with which the first transport began.
func (j *jsonrpcReader) readOther(r *Reader, data []byte) bool {
	if string(r.frame.Name) == endpointEvent {
		j.session = true
		return true
	}
	if !jsonscan.StartsWith(data, '[') || !r.json.Valid(data) {
		return false
	}
	r.json.Reset(data)
	for range r.json.Items {
		r.Terminal = hasKey(&r.json, []string{"result", "error"}) || r.Terminal
	}
	return true
}

// readJSONRPCResult reads MCP's one response, or one of A2A's events, which all have a result. It reports whether it is
// one of those.
func readJSONRPCResult(r *Reader) (isA2A bool) {
	var state []byte
	for key := range r.json.Fields {
		switch string(key) {
		case "kind":
			isA2A = isAny(r.json.Text(), "task", "status-update", "artifact-update") || isA2A
		case "final":
			r.event.terminal = r.json.Truthy() || r.event.terminal
		case "status":
			state = r.json.TextOf("state")
		case "task", "statusUpdate", "artifactUpdate":
			isA2A, state = true, a2aState(&r.json)
		}
	}
	if isA2A {
		noteA2AState(r, state)
	} else {
		r.event.terminal = true
	}
	return isA2A
}

// a2aState reads a task or an update, and returns the task's state.
func a2aState(json *jsonscan.Decoder) (state []byte) {
	for key := range json.Fields {
		if string(key) == "status" {
			state = json.TextOf("state")
		}
	}
	return state
}

func noteA2AState(r *Reader, state []byte) {
	e := &r.event
	switch string(bytes.TrimPrefix(state, []byte("TASK_STATE_"))) {
	case "failed", "FAILED":
		e.failure.reported, e.failure.kind, e.terminal = true, state, true
	case "completed", "COMPLETED", "canceled", "CANCELED", "cancelled", "CANCELLED", "rejected", "REJECTED",
		"input-required", "INPUT_REQUIRED", "auth-required", "AUTH_REQUIRED":
		e.terminal = true
	}
}
