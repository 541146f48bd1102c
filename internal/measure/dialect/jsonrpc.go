package dialect

import (
	"bytes"

	"github.com/ssetap/ssetap/sse"
)

// jsonrpc reads MCP and A2A. Any clean end completes them; the terminal event matters when the client
// hangs up on it.
func (r *Reader) jsonrpc() {
	for key := range r.json.fields {
		switch string(key) {
		case "result":
			r.jsonrpcResult()
		case "task", "statusUpdate": // A2A's REST form has no wrapper.
			r.a2aUpdate()
		case "error":
			r.errorValue()
		}
	}
}

// jsonrpcResult reads MCP's one response, or one of A2A's events, which all have a result.
func (r *Reader) jsonrpcResult() {
	more := false
	var status []byte
	for key := range r.json.fields {
		switch string(key) {
		case "kind":
			switch string(r.json.text()) {
			case "task", "status-update", "artifact-update":
				more = true
			}
		case "final":
			r.said.terminal = r.json.truthy() || r.said.terminal
		case "status":
			status = r.json.textOf("state")
		case "task", "statusUpdate", "artifactUpdate":
			more = true
			r.a2aUpdate()
		}
	}
	if more {
		r.a2aState(status)
	} else {
		r.said.terminal = true
	}
}

func (r *Reader) a2aUpdate() {
	for key := range r.json.fields {
		if string(key) == "status" {
			r.a2aState(r.json.textOf("state"))
		}
	}
}

func (r *Reader) a2aState(state []byte) {
	switch string(bytes.TrimPrefix(state, []byte("TASK_STATE_"))) {
	case "failed", "FAILED":
		r.said.error.reported, r.said.error.kind = true, state
		r.said.terminal = true
	case "completed", "COMPLETED", "canceled", "CANCELED", "rejected", "REJECTED",
		"input-required", "INPUT_REQUIRED", "auth-required", "AUTH_REQUIRED":
		r.said.terminal = true
	}
}

// isJSONRPCExtra tells that data is valid in MCP although it is no object: a batch, or the URL with
// which the first transport began.
func (r *Reader) isJSONRPCExtra(e *sse.Event, data []byte) bool {
	return r.Dialect == JSONRPC && (string(e.Type) == "endpoint" || startsWith(data, '[') && r.json.valid(data))
}
