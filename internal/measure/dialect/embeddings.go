package dialect

// OpenAIEmbeddings never streams.
var OpenAIEmbeddings = &Dialect{
	Name:        "openai_embeddings",
	AnswerPaths: []string{"/v1/embeddings", "/openai/*/embeddings"},
	ReadAnswer:  readEmbeddings,
	Operation:   "embeddings",
}

func readEmbeddings(r *Reader) {
	for key := range r.json.Fields {
		switch string(key) {
		case "data":
			r.event.own = r.json.Truthy()
		case "model":
			r.event.model = r.json.Text()
		case "usage":
			r.openAIUsage()
		default:
			r.common(key)
		}
	}
}
