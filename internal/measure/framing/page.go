package framing

// Page is a web page where a model's answer was due, as a login screen or a catch-all route sends. It has no frames.
var Page = &Format{
	Begins: func(r *Response, first byte) bool { return r.ModelPath && r.is("text/html") && first == '<' },
	New:    func(*Response, Sink) Framer { return noFramer{} },
}

type noFramer struct{}

func (noFramer) Write([]byte) {}

func (noFramer) Close(bool) {}

func (noFramer) Held() int { return 0 }
