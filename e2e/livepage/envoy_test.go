package livepage

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/gateway"
)

func TestARowBecomesACardWhenItsClientLeaves(t *testing.T) {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		io.WriteString(w, `data: {"model":"m","choices":[{"index":0,"delta":{"content":"hi"}}]}`+"\n\n")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer backend.Close()
	e, tap := harness.Start(t, harness.Observing, backend.Listener.Addr().String(), "--debug-listen", "127.0.0.1:0")
	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, e.URL+"/v1/chat/completions", nil)
	request.Header.Set("traceparent", "00-"+trace+"-00f067aa0ba902b7-01")
	response, err := http.DefaultClient.Do(request)
	harness.Must(t, err)
	defer response.Body.Close()

	var lastRow time.Time
	var view struct {
		OpenMatches int `json:"open_matches"`
		Matches     int
	}
	awaitIn := func(list *int) {
		harness.Eventually(t, func() error {
			text, err := gateway.Get(t.Context(), tap.DebugURL+"/live.json?find="+trace)
			harness.Must(t, errors.Join(err, json.Unmarshal([]byte(text), &view)))
			if view.OpenMatches > 0 {
				lastRow = time.Now()
			}
			if *list == 0 {
				return errors.New("the request is not in " + text)
			}
			return nil
		})
	}
	awaitIn(&view.OpenMatches)
	response.Body.Close()
	awaitIn(&view.Matches)
	if missing := time.Since(lastRow); missing > time.Second {
		t.Errorf("the request was in neither list for %v, which is longer than one update", missing)
	}
}
