package tap

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
)

// These tests pin what Envoy does to traffic inline, and no tap can prevent. If one fails, Envoy has been mended,
// and docs/envoy.md and `ssetap check` must stop saying so.

func TestOnlyInlineLosesTheLastEventBeforeADisconnect(t *testing.T) {
	const last = `data: {"error":{"type":"overloaded"}}` + "\n\n"
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		p := newPuppet(t)
		envoy, tap := harness.Start(t, form, p.address)
		c := p.ask(t, envoy.URL).stream().send(word)
		// A running tap's reply nearly always loses the race with the disconnect. A stopped one's always does.
		frozen(t, tap, 0, func() {
			io.WriteString(c.writer, last)
			c.writer.(http.Flusher).Flush()
			c.reset()
			got, _ := io.ReadAll(c.response.Body)
			if want := map[string]string{"observing": last}[form.Name]; string(got) != want {
				t.Errorf("the client got %q, want %q", got, want)
			}
		})
	})
}

func TestOnlyInlineLosesEnvoysRepliesToBadRequests(t *testing.T) {
	harness.BothForms(t, func(t *testing.T, form harness.Form) {
		envoy, _ := harness.Start(t, form, newPuppet(t).address)
		for status, request := range map[string]string{
			"400": "GET / HTTP/1.1\r\nhost: a\r\ncontent-length: many\r\n\r\n",
			"431": "GET / HTTP/1.1\r\nhost: a\r\n" + strings.Repeat("x-many: a\r\n", 200) + "\r\n",
		} {
			conn, err := net.Dial("tcp", strings.TrimPrefix(envoy.URL, "http://"))
			harness.Must(t, err)
			harness.Must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
			io.WriteString(conn, request)
			line, _ := bufio.NewReader(conn).ReadString('\n')
			conn.Close()
			if form == harness.Observing && !strings.Contains(line, status) || form == harness.Inline && line != "" {
				t.Errorf("in place of a %s the client got %q", status, line)
			}
		}
	})
}
