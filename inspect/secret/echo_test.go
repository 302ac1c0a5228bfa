package secret

import (
	"io"
	"strings"
	"testing"

	"belay/canary/canarytest"
)

func TestAValueIsHiddenWhereverAReadEnds(t *testing.T) {
	value, placeholder := canarytest.Opaque(1), canarytest.Opaque(2)
	text := "Your key " + value + " is " + value[:3] + " or " + value[:20]
	for _, wait := range []bool{true, false} {
		for a := range len(text) {
			for b := a; b < len(text); b += 3 {
				echo := new(Echo)
				echo.addValue(value, placeholder)
				got, _ := io.ReadAll(echo.Reader(io.MultiReader(strings.NewReader(text[:a]), strings.NewReader(text[a:b]), strings.NewReader(text[b:])), wait))
				want := strings.Replace(text, value, placeholder, 1)
				if from := len("Your key ") + byChance; len(got) != len(want) || string(got[from:]) != want[from:] || wait && string(got) != want {
					t.Fatalf("cut at %d and %d, with wait %v: %s", a, b, wait, got)
				}
			}
		}
	}
}

func TestAMessageThatEndsLikeAValueDoesNotStall(t *testing.T) {
	echo, value := new(Echo), canarytest.Opaque(1)
	echo.addValue(value, canarytest.Opaque(2))
	message, rest := "ok "+value[:byChance], strings.NewReader("the next message")
	if n, _ := echo.Reader(io.MultiReader(strings.NewReader(message), rest), false).Read(make([]byte, 100)); n != len(message) {
		t.Errorf("%d of %d bytes came", n, len(message))
	}
}
