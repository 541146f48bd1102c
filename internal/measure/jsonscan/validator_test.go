package jsonscan

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// validatorAgrees feeds text in pieces of this many characters, each quoted as a frame would hold it.
func validatorAgrees(t *testing.T, text string, size int) {
	t.Helper()
	var v Validator
	for piece := range slices.Chunk([]rune(text), size) {
		quoted, _ := json.Marshal(string(piece))
		v.WriteEscaped(quoted[1 : len(quoted)-1])
	}
	want := json.Valid([]byte(text))
	if !v.TooDeep() && (v.Whole() != want || v.Failed() && want) {
		t.Fatalf("%q in pieces of %d: whole is %v and failed %v", text, size, v.Whole(), v.Failed())
	}
	if v.Empty() != (strings.Trim(text, whitespace) == "") {
		t.Fatalf("%q: empty is %v", text, v.Empty())
	}
}

func TestValidatorAgreesWithEncodingJSON(t *testing.T) {
	const document = ` {"a":[1,-0.5e+10,0,20,true,false,null,[],{}], "<b>":"x\"\\\/\b\u00e9\uD83D é","":{"b":[{"c":1E2}]}} `
	for i := range len(document) {
		validatorAgrees(t, document[:i], 3)
		validatorAgrees(t, document[i:], 3)
		validatorAgrees(t, document[:i]+document[i+1:], 1)
		for _, c := range "{}[],:\"\\u01-+.eEtn \n\x00é" {
			validatorAgrees(t, document[:i]+string(c)+document[i:], 7)
			validatorAgrees(t, document[:i]+string(c)+document[i+1:], 200)
		}
	}
	for scalar := range strings.FieldsSeq(`0 -0 - 01 1. 1.5 1e 1e- 1e-3 12,3 tru true truee "a" "a""b" {}{}`) {
		validatorAgrees(t, scalar, 1)
	}
}

func TestValidatorGivesUpPastItsDepth(t *testing.T) {
	for depth, deep := range map[int]bool{MaxValidatorDepth: false, MaxValidatorDepth + 1: true} {
		var v Validator
		v.WriteEscaped([]byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)))
		if v.TooDeep() != deep || v.Whole() == deep || v.Failed() {
			t.Errorf("%d levels: %+v", depth, v)
		}
	}
}

func FuzzValidator(f *testing.F) {
	f.Add(`{"a":[1,-0.5e+10,true,null,{}],"b":"x\"\u00e9"}`, uint8(2))
	f.Fuzz(func(t *testing.T, text string, size uint8) { validatorAgrees(t, text, int(size)+1) })
}
