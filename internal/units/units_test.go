package units

import "testing"

func TestSeconds(t *testing.T) {
	for seconds, want := range map[float64]string{0: "0.00 ms", 0.0001234: "0.123 ms", 0.00123: "1.23 ms", -0.0456: "-45.6 ms", 78.9: "78.90 s"} {
		if got := Seconds(seconds); got != want {
			t.Errorf("%v is %q, want %q", seconds, got, want)
		}
	}
}

func TestPercentNeverRoundsUpToAll(t *testing.T) {
	if got := Percent(0.9999999) + " " + Percent(1); got != "99.999% 100%" {
		t.Error(got)
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"0": 0, "65536": 65536, "512KiB": 512 << 10, "1.5 mb": 1_500_000, "2Gi": 2 << 30} {
		if got, err := ParseSize(text); err != nil || got != want {
			t.Errorf("%q is %d (%v), want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "-1", "MiB", "1 parsec", "1e30", "99999999999GiB"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q is %d", text, got)
		}
	}
	if err := new(Size).UnmarshalText([]byte("0")); err == nil {
		t.Error("a flag took 0")
	}
}
