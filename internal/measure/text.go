package measure

import "github.com/ssetap/ssetap/internal/measure/wiretext"

// Clean makes an id or a header's value fit for a label, a log or a terminal. See [wiretext.Clean].
func Clean(text string) string { return wiretext.Clean(text) }

// Name returns text if it looks like a name, and "" if it may be a key or a sentence. See [wiretext.Name].
func Name(text string) string { return wiretext.Name(text) }
