package framing

// Messages is one turn of a WebSocket. Its frames are the socket's messages, which arrive whole, so no response is ever
// in this format and its framer has nothing to do.
var Messages = &Format{New: func(*Response, Sink) Framer { return precut{} }}

type precut struct{}

func (precut) Write([]byte) {}

func (precut) Close(bool) {}

func (precut) Held() int { return 0 }
