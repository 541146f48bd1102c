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
	if len(text) > MaxNameBytes || hasProseCharacters(text) || hasProseWords(text) || holdsKey(text) {
		return ""
	}
	return Clean(text)
}

// A name may have a few words, as "Too Many Requests" does. A title may have more, if one of them is a version or a
// size, as in "Meta Llama 3.1 8B Instruct Turbo".
const (
	maxWords      = 6
	maxPlainWords = 3
	maxTitleWords = 8
	maxNumbers    = 2
	// maxUnspacedLetters stands in for maxPlainWords in scripts that put no spaces between words.
	maxUnspacedLetters = 12
	namePunctuation    = ` _-.:/\@+,()[]#~|*`
)

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
	unicode.Tibetan,
}

// hasProseCharacters reports whether text has characters that names lack, or a sentence without spaces.
func hasProseCharacters(text string) bool {
	unspaced := 0
	for _, r := range text {
		switch {
		case r == '-', r == '_':
			unspaced = 0
		case classOf(r) != other, strings.ContainsRune(namePunctuation, r):
		case !unicode.In(r, unicode.Letter, unicode.Mark):
			return true
		case unicode.In(r, unspacedScripts...):
			unspaced++
		}
		if unspaced > maxUnspacedLetters {
			return true
		}
	}
	return false
}

// hasProseWords reports whether text has more words than a name, or is punctuated as a sentence.
func hasProseWords(text string) bool {
	words, plainWords, numbers, capitalized := 0, 0, 0, true
	for word := range strings.FieldsSeq(text) {
		words++
		switch {
		case !strings.ContainsAny(word, "0123456789"):
			plainWords++
			first, _ := utf8.DecodeRuneInString(strings.TrimPrefix(word, "("))
			capitalized = capitalized && unicode.IsUpper(first)
		case strings.Trim(word, "0123456789+()-") == "":
			numbers++
		}
	}
	punctuated := words > 1 && (strings.HasSuffix(text, ".") || strings.Contains(text, ", "))
	hasVersion := words > plainWords+numbers
	isTitle := capitalized && hasVersion && words <= maxTitleWords
	isShort := words <= maxWords && plainWords <= maxPlainWords
	return punctuated || numbers > maxNumbers || !isShort && !isTitle
}

// private matches what gives itself away by its form.
var private = regexp.MustCompile(strings.Join([]string{
	`(?:^|[^A-Za-z0-9-]|key-)(?:(?i:sk[-_]\w|bearer )|AIza|A[KS]IA[A-Z0-9]{12}|eyJ)`, // A key's well-known prefix
	`^[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`,                      // A bare UUID
	`.@(?:[\pL\d-]+\.)+\pL{2}`, // An e-mail address
	`://[^/]*@`,                // A URL's user
	`^\+?\d+(?:-\d{3,}){2,}$`,  // A card's or a telephone's number
}, "|"))

// modelID matches the random parts of models' names. Its group is the text before a hash.
var modelID = regexp.MustCompile(
	// Azure's fine-tunes, Ollama's blobs, MLflow's runs, and a revision within a path.
	`(\bft-|sha256[-:]|^runs:/|[/\\].*?[/\\:@])[0-9a-f]{32,64}\b` +
		// Yandex's folders and tuned models.
		`|^(?:gpt|emb|ds)://[0-9a-z]{20}\b`)

// holdsKey reports whether any part of text looks like a credential, or like a person's own data.
func holdsKey(text string) bool {
	return private.MatchString(text) || hasRandomRun(text) && hasRandomRun(modelID.ReplaceAllString(text, "$1"))
}

func hasRandomRun(text string) bool {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return classOf(r) == other }) {
		if isRandom(run) {
			return true
		}
	}
	return false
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
