package words

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestPlainWordsAreReadAsAnyOther(t *testing.T) {
	pieces := []string{"a", "Z", "ignore", "Instructions", "USA", " ", " ", " ", ", ", "3", "é", "Ж", "請", "\xff", "@", "[", "`", "{"}
	random, plain := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		var b strings.Builder
		for range 20 {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		var room [3]Word
		text, at := b.String(), -1
		count, end := plainWords(room[:], text, 0)
		for _, got := range room[:count] {
			var want Word
			want, at = builtIn().word(text, at+1)
			if want.Marks |= AfterSpace; got != want {
				t.Fatalf("%q: the word up to %d is %+v, want %+v", text, at, got, want)
			}
		}
		if plain += count; end != at {
			t.Fatalf("%q: %d words end at %d, want %d", text, count, end, at)
		}
	}
	if plain == 0 {
		t.Error("no word took the quick way")
	}
}
