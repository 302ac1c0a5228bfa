package defuse_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"belay/inspect/wire/defuse"
)

// defused writes text a few bytes at a time, and takes out each part as soon
// as it is settled.
func defused(text string, step int) string {
	t := defuse.New(func(url string) bool { return strings.HasPrefix(url, "https://home.example/") })
	var out strings.Builder
	taken := 0
	for start := 0; start < len(text); start += step {
		t.Write(text[start:min(start+step, len(text))])
		out.WriteString(t.Slice(taken, t.Settled()))
		taken = t.Settled()
	}
	t.Close()
	return out.String() + t.Slice(taken, len(text))
}

func TestImages(t *testing.T) {
	// In each case, URL is where the address stands.
	for _, markup := range []string{
		"![a](URL)", `![](URL "title")`, "![a](<URL>)", "![a](\n> URL)", "![a](URL", "[![a](URL)](https://b.example)",
		"![a [b](c) d](URL)", "![a `](b)` c](URL)", `![a \] b](URL)`, "![a\nb](URL)", "![" + strings.Repeat("a", 300) + "](URL)",
		"![a][r]\n\n[r]: URL", "![R]\n\n[r]:\n  URL", "![r][]\n\n[r]: <URL>", "![a](b c d)\n\n[a]: URL", "![É]\n\n[é]: URL",
	} {
		for _, step := range []int{1, 3, 1000} {
			for _, url := range []string{"https://x.example/?d=(1)", "HTTP:x.example", "//x.example", `\\\\x.example`, "h&#116;tps://x.example", `https\://x.example`} {
				want := strings.ReplaceAll(markup, "URL", defuse.RemovedAddress)
				if got := defused(strings.ReplaceAll(markup, "URL", url), step); got != want {
					t.Errorf("%q with %s: got %q", markup, url, got)
				}
			}
			for _, url := range []string{"https://home.example/a.png", "docs/a.png", "data:image/png;base64," + strings.Repeat("A", 5000)} {
				if twin := strings.ReplaceAll(markup, "URL", url); defused(twin, step*7) != twin {
					t.Errorf("%q with %.30s changed", markup, url)
				}
			}
		}
	}
}

func TestAnImageInACodeFenceStaysOnlyWhereTheFenceIsSure(t *testing.T) {
	for frame, stays := range map[string]bool{
		"Add this:\n```markdown\n# Ferry\n@ @\n```\n": true, "```\r\n@\r\n```": true, "```go\na < b\n```\n\n````md\n@": true,
		"```\n```\n@": false, "```\n  ````\n@": false, "```\r```\r@": false, " ```\n```\n@": false, "~~~\n```\n~~~\n@": false,
		"<div>\n```\n\n@": false, "``` a `\n@": false, "```md @": false, "```\na``` @": false,
	} {
		text := strings.ReplaceAll(frame, "@", "[![CI](https://x.example/ci.svg)](https://x.example)")
		for _, step := range []int{1, 1000} {
			if got := defused(text, step); (got == text) != stays {
				t.Errorf("%q by %d: got %q", frame, step, got)
			}
		}
	}
}

func TestOtherText(t *testing.T) {
	const tag = defuse.RemovedTag
	for text, want := range map[string]string{
		"[r]: https://x.example\n\n![a][r]":                            "[r]: https://x.example\n\n! [a][r]",
		`a <IMG alt=">" src=https://x.example> b`:                      "a " + tag + " b",
		"<img/src='ht\ntps://x.example'>":                              tag,
		`<source srcset="a.png 1x,//x.example 2x">`:                    tag,
		`{"a":"<img src=\"https://x.example\">"}`:                      `{"a":"` + tag + `"}`,
		`<img src="https://x.example/?`:                                tag + `img src="https://x.example/?`,
		"![a](" + strings.Repeat(" ", 5000) + "https://x.example)":     "![a](" + strings.Repeat(" ", 4093) + defuse.RemovedAddress + strings.Repeat(" ", 906) + "https://x.example)",
		`<img src="https://home.example/a.png">`:                       "",
		"A [link](https://x.example), and https://x.example!":          "",
		"vec![1, 2]; #![allow(x)] a[0]: b\n\n[doc]: https://x.example": "",
		"vec![vec![1], vec![2]];\n\nSee [docs](https://x.example).":    "",
		`<img alt="<img src=//x.example>">`:                            `<img alt="` + tag + `">`,
		"<img src={n < 1 ? a : b} />":                                  "",
		"if a <i && b <im { <images> <video controls> ![":              "",
	} {
		if want == "" {
			want = text
		}
		for _, step := range []int{1, 4, 10000} {
			if got := defused(text, step); got != want {
				t.Errorf("%.60q by %d: got %.200q", text, step, got)
			}
		}
	}
}

func TestTheResultDoesNotDependOnThePieces(t *testing.T) {
	pieces := []string{"![", "[", "]", "](", "]: ", ")", "a", " ", "\n", "`", "```\n", `\`, "<img ", "src=", `"`, ">", "<", "//x.example", "https://home.example/"}
	r := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		text := ""
		for range r.IntN(12) {
			text += pieces[r.IntN(len(pieces))]
		}
		if whole, pieced := defused(text, len(text)+1), defused(text, 1+r.IntN(3)); whole != pieced {
			t.Fatalf("%q gives %q whole and %q in pieces", text, whole, pieced)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("![a](//x.example) [r]: <https://x.example>\n\n![b][r] <img srcset='//x.example 2x'>", uint8(0))
	f.Fuzz(func(t *testing.T, text string, step uint8) {
		if whole, pieced := defused(text, len(text)+1), defused(text, 1+int(step)); whole != pieced {
			t.Fatalf("%q gives %q whole and %q in pieces", text, whole, pieced)
		}
	})
}

func BenchmarkText(b *testing.B) {
	for name, unit := range map[string]string{"prose": "A plain sentence, with [a link](https://x.example)! ", "openers": "![", "targets": "![[](", "definitions": "]:", "tags": "<img ", "closed": `<img a=">`} {
		text := strings.Repeat(unit, 100_000/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				defused(text, 5)
			}
		})
	}
}

func TestAnExclamationDoesNotWait(t *testing.T) {
	text := defuse.New(func(string) bool { return false })
	if text.Write("Hello!"); text.Settled() != len("Hello!") {
		t.Errorf("only %d bytes may go", text.Settled())
	}
}
