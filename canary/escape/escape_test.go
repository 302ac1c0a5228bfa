package escape

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func TestAppend(t *testing.T) {
	for _, c := range []struct {
		in      string
		letters Letters
		want    string
		size    int
	}{
		{`%c3%A9`, Prose, "\xc3", 3}, {`\xC3`, Prose, "\xc3", 4}, {`\forget`, Prose, "", 0}, {`\forget`, JSON, "\f", 2},
		{`\0`, Quoted, "\x00", 2}, {`\'`, Quoted, "'", 2}, {`\L`, Quoted, "\u2028", 2}, {`\ud800\u0049`, JSON, "\ufffd", 6},
		{`\UFFFFFFFF`, JSON, "\ufffd", 10}, {`\u00`, JSON, "", 0}, {`\q1`, JSON, "", 0}, {`%4g`, JSON, "", 0}, {`\`, JSON, "", 0}, {"", JSON, "", 0},
		{"&commat;a", JSON, "@", 8}, {"&#73gnore", Prose, "I", 4}, {"&#X49;", Prose, "I", 6}, {"&#" + strings.Repeat("0", 50) + "73;", Prose, "I", 55},
		{"&copy=2", JSON, "", 0}, {"&notes;", JSON, "", 0}, {"&#;", JSON, "", 0}, {"&#x", JSON, "", 0}, {"&;", JSON, "", 0}, {"&", JSON, "", 0},
	} {
		if got, size := Append(nil, c.in, c.letters); string(got) != c.want || size != c.size {
			t.Errorf("%s: got %q and %d", c.in, got, size)
		}
	}
}

func TestEachCharacterComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		r, units := random.Int32N(utf8.MaxRune>>random.IntN(10)), ""
		for _, u := range utf16.AppendRune(nil, r) {
			units += fmt.Sprintf(`\u%04x`, u)
		}
		for _, spelt := range []string{units, fmt.Sprintf(`\U%08X`, r)} {
			if got, size := Append(nil, []byte(spelt+`\u0041`), JSON); string(got) != string(r) || size != len(spelt) {
				t.Fatalf("%s: got %q and %d", spelt, got, size)
			}
		}
	}
}

func TestAllMayWorkInPlace(t *testing.T) {
	pieces := []string{"&", "#", "x", "0", "9", ";", "amp", "nGt", "lt", `\`, "u00e9", "n", "%", "41"}
	random := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		var text []byte
		for range random.IntN(10) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		lead := `\%&`[random.IntN(3)]
		if source, want := string(text), All(nil, text, lead); string(All(text[:0], text, lead)) != string(want) || len(want) > len(source) {
			t.Fatalf("%q does not become %q in place", source, want)
		}
	}
}
