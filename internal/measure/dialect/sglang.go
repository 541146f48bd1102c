package dialect

import "github.com/ssetap/ssetap/internal/measure/jsonscan"

// SGLang is SGLang's own generate endpoint.
var SGLang = &Dialect{
	Name:        "sglang",
	Framings:    overSSE,
	LikelyPaths: []string{"/generate"},
	Detect: func(p *probe) match {
		hasOutput := p.has("text", "output_ids")
		return matchIf(hasOutput && p.fieldHas("meta_info", "finish_reason", "prompt_tokens"), proves)
	},
	NewReader: func() frameReader { return new(sglangReader) },

	LikelyAnswerPaths: []string{"/generate"},
	ReadAnswer:        func(r *Reader) { new(sglangReader).read(r) },

	Keys: `text output_ids index meta_info finish_reason matched length status_code err_type prompt_tokens
		completion_tokens cached_tokens reasoning_tokens e2e_latency`,
	Operation: "text_completion",
}

type sglangReader struct {
	batch batch
	// texts has an entry for each member of the batch.
	texts []sglangText
}

// sglangText tells what is new in each frame. Unless the server streams incrementally, each has all the text so far.
type sglangText struct {
	// length and hash describe the text of the frame before.
	length      int
	hash        uint64
	incremental bool
}

var sglangCounts = []tokenKey{
	{"prompt_tokens", inputTokens}, {"completion_tokens", outputTokens},
	{"cached_tokens", cachedPart}, {"reasoning_tokens", reasoningPart},
}

func (s *sglangReader) read(r *Reader) {
	e := &r.event
	var update choice
	var text []byte
	var hasText, hasTokens bool
	for key := range r.json.Fields {
		switch string(key) {
		case "text":
			text, hasText = r.json.Text(), true
		case "output_ids":
			hasTokens = r.json.Truthy()
		case "index":
			update.index, _ = r.json.Count()
		case "meta_info":
			e.own = true
			readSGLangMeta(r)
		default:
			r.common(key)
		}
	}
	if !r.valid() || !e.own && !e.partial {
		return
	}
	// With no tokenizer, the server sends ids alone.
	r.output(Answer, e.partial || hasTokens && !hasText)
	for len(s.texts) <= update.slot() {
		s.texts = append(s.texts, sglangText{})
	}
	e.text = s.texts[update.slot()].newText(text)
	r.output(Answer, len(e.text) > 0)
	update.finished = e.finish != ""
	s.batch.take(r, update)
}

func (s *sglangText) newText(text []byte) []byte {
	if s.incremental || len(text) == 0 {
		return text
	}
	s.incremental = len(text) < s.length || hashOf(text[:s.length]) != s.hash
	if s.incremental {
		return text
	}
	added := text[s.length:]
	s.length, s.hash = len(text), hashOf(text)
	return added
}

func readSGLangMeta(r *Reader) {
	for key := range r.json.Fields {
		switch {
		case string(key) != "finish_reason":
			r.readCount(key, sglangCounts)
		case r.json.Is(jsonscan.String):
			r.finishWith(r.json.Text())
		default:
			r.finishWith(r.json.TextOf("type"))
		}
	}
}
