package wiretext

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxNameBytes is the length past which a text is no name. A local model's path can be longer than MaxBytes.
const MaxNameBytes = 256

// Name returns text, cut as by Clean, if it looks like the name of a model, an error or a finish. Otherwise it returns
// "". Servers echo what clients send, so a field that should hold a name may hold a credential or a piece of a prompt.
func Name(text string) string {
	if len(text) > MaxNameBytes || isProse(text) || holdsKey(text) {
		return ""
	}
	return Clean(text)
}

// A name may have a few words, as "Too Many Requests" and "Meta Llama 3.1 8B Instruct" do.
const (
	maxWords      = 6
	maxPlainWords = 3
	maxNumbers    = 2
	// maxForeignLetters stands in for maxPlainWords in scripts that put no spaces between words.
	maxForeignLetters = 12
	namePunctuation   = ` _-.:/\@+,()[]#~|*`
)

// isProse reports whether text has more words than a name, or characters that names lack.
func isProse(text string) bool {
	foreignLetters := 0
	for _, r := range text {
		switch {
		case r >= utf8.RuneSelf && unicode.In(r, unicode.Letter, unicode.Mark):
			foreignLetters++
		case classOf(r) == other && !strings.ContainsRune(namePunctuation, r):
			return true
		}
	}
	words, plainWords, numbers := 0, 0, 0
	for word := range strings.FieldsSeq(text) {
		words++
		switch {
		case !strings.ContainsAny(word, "0123456789"):
			plainWords++
		case strings.Trim(word, "0123456789+()-") == "":
			numbers++
		}
	}
	punctuated := words > 1 && (strings.HasSuffix(text, ".") || strings.Contains(text, ", "))
	tooMany := words > maxWords || plainWords > maxPlainWords || numbers > maxNumbers
	return punctuated || tooMany || foreignLetters > maxForeignLetters
}

// credential matches what gives itself away by its form: well-known prefixes, a bare UUID, and an e-mail address or a
// URL's user.
var credential = regexp.MustCompile(`(?:^|[^A-Za-z0-9-])(?:sk[-_]\w|AIza|A[KS]IA[A-Z0-9]{12}|eyJ|(?i:bearer ))` +
	`|^[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$` +
	`|\w@[A-Za-z][\w-]*\.[A-Za-z]{2}`)

// holdsKey reports whether any part of text looks like a credential.
func holdsKey(text string) bool {
	// A model's path or tag may have the hash of its files.
	mayHaveDigest := strings.Contains(text, "/") || strings.Contains(text, "sha256")
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return classOf(r) == other }) {
		if isRandom(run) && (!mayHaveDigest || !isDigest(run)) {
			return true
		}
	}
	return credential.MatchString(text)
}

// Random letters and digits change their class at nearly every second place, and words far less often.
const (
	minRandomRun = 16
	wordLength   = 4
	// longRun is the length from which one digit is enough, or more capitals than words begin with.
	longRun = 28
)

// isRandom reports whether a run of letters and digits is not made of words.
func isRandom(run string) bool {
	if len(run) < minRandomRun {
		return false
	}
	changes, capitals := 0, 0
	for i := 1; i < len(run); i++ {
		before, after := classOf(rune(run[i-1])), classOf(rune(run[i]))
		if before != after && (before != upper || after != lower) {
			changes++
		}
		if after == upper {
			capitals++
		}
	}
	unlikeWords := capitals*wordLength >= len(run) || strings.ContainsAny(run, "0123456789")
	return changes*wordLength >= len(run) || len(run) >= longRun && unlikeWords
}

// isDigest reports whether a run is a SHA-1 or SHA-256 hash.
func isDigest(run string) bool {
	return (len(run) == 40 || len(run) == 64) && strings.Trim(run, "0123456789abcdef") == ""
}

type class uint8

const (
	other class = iota
	digit
	lower
	upper
)

func classOf(r rune) class {
	switch {
	case '0' <= r && r <= '9':
		return digit
	case 'a' <= r && r <= 'z':
		return lower
	case 'A' <= r && r <= 'Z':
		return upper
	}
	return other
}
