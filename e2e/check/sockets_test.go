package check

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

// echo accepts an upgrade, and sends back every byte.
var echo = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
	connection, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer connection.Close()
	io.WriteString(connection, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: upgrade\r\n\r\n")
	_, _ = io.Copy(connection, connection)
})

// call is a client's end of an upgraded connection.
type call struct {
	net.Conn
	replies *bufio.Reader
}

// dial asks for an upgrade, and gives the whole call this long.
func dial(t *testing.T, e *gateway.Envoy, patience time.Duration) (call, error) {
	t.Helper()
	connection, err := net.Dial("tcp", strings.TrimPrefix(e.URL, "http://"))
	harness.Must(t, err)
	t.Cleanup(func() { connection.Close() })
	harness.Must(t, connection.SetDeadline(time.Now().Add(patience)))
	io.WriteString(connection, "GET /v1/realtime HTTP/1.1\r\nHost: test\r\nUpgrade: websocket\r\nConnection: upgrade\r\n\r\n")
	c := call{connection, bufio.NewReader(connection)}
	response, err := http.ReadResponse(c.replies, nil)
	if err == nil {
		response.Body.Close()
	}
	return c, err
}

func (c call) isOpen() bool {
	io.WriteString(c, "a")
	reply, err := c.replies.ReadByte()
	return err == nil && reply == 'a'
}

func withCallRoute(t *testing.T, form harness.Form, route string) string {
	return form.With(t, "- name: llm", "- {match: {path: /v1/realtime}, "+route+"}\n              - name: llm").Config
}

func TestOnlyTheTimersThatAreNamedCutACall(t *testing.T) {
	t.Parallel()
	const harmless = "timeout: 1s, retry_policy: {per_try_timeout: 1s, per_try_idle_timeout: 1s}"
	for id, setting := range map[string]string{
		"idle-timeout":        "idle_timeout: 2s",
		"max-stream-duration": "max_stream_duration: {max_stream_duration: 2s}",
	} {
		t.Run(id, func(t *testing.T) {
			config := withCallRoute(t, harness.Observing, "route: {cluster: backend, "+harmless+", "+setting+"}")
			if got := ids(t, config); got != id {
				t.Errorf("found %q", got)
			}
			// The mended Envoy's call begins first, and lasts until the other's has been cut.
			var calls []call
			for _, config := range []string{fix(t, config), config} {
				e, _ := start(t, config, echo)
				c, err := dial(t, e, time.Minute)
				harness.Must(t, err)
				calls = append(calls, c)
			}
			if _, err := calls[1].replies.ReadByte(); err == nil || isTimeout(err) {
				t.Errorf("the call was not cut: %v", err)
			}
			if !calls[0].isOpen() {
				t.Error("once mended, the call is still cut")
			}
		})
	}
}

func TestAProcessorThatBuffersRequestsHangsAHandshake(t *testing.T) {
	t.Parallel()
	processor := strings.Replace(processorFilter(t), "response_body_mode: BODY_MODE", "request_body_mode: BUFFERED", 1)
	processor = strings.Replace(processor, "request_header_mode: SKIP, ", "", 1)
	harmful := harness.Observing.With(t, routerFilter, processor)
	expectFinding(t, harmful.Config, "processor-hangs-sockets")
	e, _ := start(t, harmful.Config, echo)
	if _, err := dial(t, e, time.Second); !isTimeout(err) {
		t.Errorf("the handshake did not hang: %v", err)
	}

	mended := withCallRoute(t, harmful.With(t, "upgrade_configs: [{upgrade_type: websocket}]", ""),
		`route: {cluster: backend, upgrade_configs: [{upgrade_type: websocket}]}, typed_per_filter_config: `+
			`{guard: {"@type": type.googleapis.com/envoy.extensions.filters.http.ext_proc.v3.ExtProcPerRoute, disabled: true}}`)
	e, _ = start(t, mended, echo)
	c, err := dial(t, e, time.Minute)
	if _, _, status := run(t, mended); status != 0 || err != nil || !c.isOpen() {
		t.Errorf("once mended, the status is %d and the call does not open: %v", status, err)
	}
}

func isTimeout(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }
