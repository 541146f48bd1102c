package clients

import (
	"io"
	"net/http"
	"testing"

	"github.com/ssetap/ssetap/e2e/harness"
	"github.com/ssetap/ssetap/internal/soak/refclient"
)

func TestAnswersThatDoNotStream(t *testing.T) {
	rig := startRig(t, harness.Observing, "--buffered")
	for _, path := range []string{
		"/v1/chat/completions", "/v1/responses", "/v1/messages", "/v1beta/models/m:generateContent",
		"/model/m/converse", "/api/chat", "/api/generate", "/v1/embeddings",
	} {
		var got refclient.Whole
		const body = `{"model":"m","stream":false,"input":["a","b","c"]}`
		sent, record := rig.post(t, path, body, "reasoning-frames=2 tool-calls=1", func(response *http.Response) {
			answer, err := io.ReadAll(response.Body)
			harness.Must(t, err)
			got, err = refclient.ReadWhole(answer)
			harness.Must(t, err)
		})
		if got != *sent.Whole {
			t.Errorf("%s: the mock sent %+v, and the client saw %+v", path, *sent.Whole, got)
		}
		got.Model = "m" // Where the body has none, the tap takes it from the path.
		if got != as[refclient.Whole](t, record) {
			t.Errorf("%s: the client saw %+v, and ssetap %v", path, got, record)
		}
	}
}
