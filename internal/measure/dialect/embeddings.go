package dialect

import "github.com/ssetap/ssetap/internal/measure/jsonscan"

// OpenAIEmbeddings never streams.
var OpenAIEmbeddings = &Dialect{
	Name:        "openai_embeddings",
	AnswerPaths: []string{"/v1/embeddings", "/openai/*/embeddings"},
	ReadAnswer:  readDataAnswer,
	Operation:   "embeddings",
}

// readDataAnswer reads embeddings, images or a transcript.
func readDataAnswer(r *Reader) {
	for key := range r.json.Fields {
		switch string(key) {
		case "data":
			r.event.own = r.json.Truthy() || r.event.own
		case "text": // A Responses object has its settings here.
			r.event.own = r.json.Is(jsonscan.String) || r.event.own
		case "model":
			r.event.model = r.json.Text()
		case "usage":
			r.openAIUsage()
		default:
			r.common(key)
		}
	}
}
