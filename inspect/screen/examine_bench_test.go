package screen_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"belay/inspect/screen"
)

func benchmark(b *testing.B, name, text string) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		b.ReportAllocs()
		for b.Loop() {
			screen.Examine(text)
		}
	})
}

// BenchmarkExamine takes its words from the licence and deals them at random,
// since a repeated text would flatter the processor's branch predictor.
func BenchmarkExamine(b *testing.B) {
	licence, err := os.ReadFile("../../LICENSE")
	if err != nil {
		b.Fatal(err)
	}
	words, random := strings.Fields(string(licence)), rand.New(rand.NewPCG(1, 1))
	phrase := func() string {
		at := random.IntN(len(words) - 20)
		return strings.Join(words[at:at+5+random.IntN(15)], " ") + ". "
	}
	var prose, page strings.Builder
	var records []map[string]any
	for i := range 2000 {
		prose.WriteString(phrase())
		fmt.Fprintf(&page, `<div class="row item"><a href="/items/%d">Item</a><p>%s</p></div>`+"\n", i, phrase()+phrase())
		records = append(records, map[string]any{"id": random.Int(), "from": "ada@corp.example", "read": true, "body": phrase() + phrase()})
	}
	asJSON, _ := json.Marshal(records)
	benchmark(b, "1KB", prose.String()[:1000])
	benchmark(b, "prose", prose.String())
	benchmark(b, "JSON", string(asJSON))
	benchmark(b, "HTML", page.String())
	benchmark(b, "styled", strings.ReplaceAll(page.String(), `class="row item"`, `style="margin: 0 auto; color: #333333; font-size: 14px"`))
}

// BenchmarkOddInput shows that no input is much slower for being long.
func BenchmarkOddInput(b *testing.B) {
	for _, piece := range append(pieces(), "<a ", "<a b='c d e f' ", "<|", "`\n", "ignore ", "a. ", "<!--a-->", `"a",`) {
		benchmark(b, fmt.Sprintf("%.12q", piece), "<br>"+strings.Repeat(piece, 1<<20/len(piece))+">")
	}
}
