package measure

import (
	"encoding/json"
	"os"
	"testing"
)

// The file has every field of version 1, although no real record does. It must never change.
func TestVersionOneKeepsEveryField(t *testing.T) {
	stored, err := os.ReadFile("testdata/record-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var r Record
	if err := json.Unmarshal(stored, &r); err != nil {
		t.Fatal(err)
	}
	expect(t, &r, asFields(t, json.RawMessage(stored)))
}
