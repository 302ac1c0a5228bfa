package markup

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestATagIsReadAsABrowserReadsIt(t *testing.T) {
	pieces := []string{" ", " ", "\t", "\n", "\f", "/", "=", "=", `"`, "'", "<", ">", "a", "SRC", "é", "`"}
	random := rand.New(rand.NewPCG(1, 1))
	var tag Tag
	for range 100_000 {
		text := "<Img"
		for range random.IntN(14) {
			text += pieces[random.IntN(len(pieces))]
		}
		tokens := html.NewTokenizer(strings.NewReader(text))
		whole := tokens.Next() != html.ErrorToken
		if tag.Read(text, 0) != whole || whole && tag.End != len(tokens.Raw()) {
			t.Fatalf("%q: got %+v, want %q", text, tag, tokens.Raw())
		}
		var got []html.Attribute
		for _, a := range tag.Attributes {
			if !strings.HasPrefix(text[a.At:], a.Value) {
				t.Fatalf("%q: %+v is misplaced", text, a)
			}
			// A browser takes the first of a repeated key, and belay looks at them all.
			if !slices.ContainsFunc(got, func(b html.Attribute) bool { return b.Key == a.Key }) {
				got = append(got, html.Attribute{Key: a.Key, Val: a.Value})
			}
		}
		if want := tokens.Token(); whole && (tag.Name != want.Data || !slices.Equal(got, want.Attr)) {
			t.Fatalf("%q: got %+v, want %+v", text, tag, want.Attr)
		}
	}
}

func TestInProseAComparisonSwallowsNoTag(t *testing.T) {
	const text = `if a<b then <p title="x<y">`
	tag := Tag{InProse: true}
	if tag.Read(text, 4) || !tag.Read(text, tag.End) || tag.Name != "p" || tag.End != len(text) {
		t.Errorf("got %+v", tag)
	}
}
