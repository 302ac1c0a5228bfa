package visible

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"Grüße, 世界 🙂\n\tשלום":               "Grüße, 世界 🙂\n\tשלום",
		"one\r\ntwo":                        "one\ntwo",
		"paid\rowed":                        "paid⟦U+000D⟧owed",
		"\x1b[2J\u009b":                     "⟦U+001B⟧[2J⟦U+009B⟧",
		"bill\u202efdp.exe":                 "bill⟦U+202E⟧fdp.exe",
		"a\u200bb\u3164\ufe0f\u2028":        "a⟦U+200B⟧b⟦U+3164⟧⟦U+FE0F⟧⟦U+2028⟧",
		"hi\U000E0070\U000E0061\U000E0079!": "hi⟦hidden: pay⟧!",
		"\xffok":                            "⟦0xFF⟧ok",
	} {
		if got := Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
}

func TestLineIsPrintableAndStable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var in strings.Builder
		for range 8 {
			in.WriteRune([]rune{0, 0x2000, 0xFE00, tagOffset}[random.IntN(4)] + random.Int32N(256))
		}
		got := Line(in.String()[random.IntN(3):])
		if !utf8.ValidString(got) || strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsGraphic(r) }) || Line(got) != got {
			t.Fatalf("Line(%q) = %q", in.String(), got)
		}
	}
}
