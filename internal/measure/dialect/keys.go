package dialect

import "strings"

// KeyKind says whether a JSON key may be shown in evidence.
type KeyKind uint8

// The kinds of key.
const (
	// UnknownKey may be a user's or a tool's.
	UnknownKey KeyKind = iota
	// DialectKey is one that the API defines.
	DialectKey
	// UserValueKey is one that the API defines, and under which all keys are a user's or a tool's.
	UserValueKey
)

// KindOfKey judges a key of the latest frame.
func (r *Reader) KindOfKey(key []byte) KeyKind {
	d := r.dialect
	if r.event.foreign != nil {
		d = r.event.foreign
	}
	switch {
	case d == Generic:
		return UnknownKey
	case hasWord(d.UserKeys, key):
		return UserValueKey
	case hasWord(d.Keys, key), hasWord(commonKeys, key):
		return DialectKey
	}
	return UnknownKey
}

func hasWord(words string, word []byte) bool {
	for known := range strings.FieldsSeq(words) {
		if known == string(word) {
			return true
		}
	}
	return false
}
