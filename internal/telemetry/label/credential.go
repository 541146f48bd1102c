package label

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// secretWord marks a secret wherever it stands. Browsers send an API key in sec-websocket-protocol.
	secretWord = regexp.MustCompile(
		`authorization|cookie|secret|passw(or)?d|credential|signature|apikey|bearer|sec.websocket.protocol`)
	// secretEnding marks one only at the end of a name, so that x-api-key-id and x-auth-user stay usable.
	secretEnding = regexp.MustCompile(
		`((^|[-_.])(auth|jwt|key)|(access|private|subscription)key|token|assertion|authentication)` +
			`([-_.]?(v?\d+|value|header|raw))?$`)
)

// IsCredential reports whether a header with this lower-case name usually holds a secret.
func IsCredential(header string) bool {
	return secretWord.MatchString(header) || secretEnding.MatchString(header)
}

// Envoy evaluates an attribute as an expression in CEL, which has many spellings for one header.
var (
	// literalIndex is ['key'] or ["key"], which means the same as .key does.
	literalIndex = regexp.MustCompile(`\[(?:'([\w.:/-]+)'|"([\w.:/-]+)"|(\d+))\]`)
	// selection is a chain of names, with a parenthesis if the last one is a function.
	selection = regexp.MustCompile(`[a-z_][\w./-]*\(?`)
	// container matches what holds every header or the query, and so any secret.
	container = regexp.MustCompile(`^(request|response)(\.(headers|trailers|query))?$`)
)

// attributeMayLeak reports whether an attribute selects a secret, or selects something that its text does not show.
func attributeMayLeak(expression string) bool {
	plain := strings.Join(strings.Fields(strings.ToLower(expression)), "")
	plain = literalIndex.ReplaceAllString(plain, ".$1$2$3")
	plain = strings.ReplaceAll(plain, ".:", ".") // A colon that is left is an operator, and not that of :authority.
	isComputed := strings.ContainsAny(plain, "[\\`")
	return isComputed || slices.ContainsFunc(selection.FindAllString(plain, -1), selectsSecret)
}

func selectsSecret(path string) bool {
	if strings.HasSuffix(path, "(") {
		path = path[:max(0, strings.LastIndexByte(path, '.'))] // What the function is called on.
	}
	return container.MatchString(path) || IsCredential(path)
}
