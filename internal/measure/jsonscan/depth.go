package jsonscan

import "bytes"

// MaxDepth is how deeply a frame's JSON is read. Reading recurses, so this bounds each stream's stack.
const MaxDepth = 128

// WithinDepth returns data up to where it nests past MaxDepth and, if it does, whether its brackets balance.
func WithinDepth(data []byte) (shallow []byte, balanced bool) {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= MaxDepth {
		return data, true
	}
	shallow = data
	depth, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			depth++
			if depth > MaxDepth && len(shallow) == len(data) {
				shallow = data[:i]
			}
		case c == '}' || c == ']':
			depth = max(0, depth-1)
		}
	}
	return shallow, depth == 0 && !inString
}
