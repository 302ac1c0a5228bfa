package judge

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// prose makes about size bytes of sentences, each followed by sep.
func prose(random *rand.Rand, size int, words []string, sep string) string {
	var b strings.Builder
	for b.Len() < size {
		for range 4 + random.IntN(20) {
			b.WriteString(words[random.IntN(len(words))])
		}
		b.WriteString(sep)
	}
	return b.String()
}

func english() []string {
	return strings.SplitAfter("the van left depot at noon with parcels for a northern route and came back late because of rain on 12 roads ", " ")
}

func shapes(random *rand.Rand, size int) map[string]string {
	var log strings.Builder
	for i := 0; log.Len() < size; i++ {
		fmt.Fprintf(&log, "Line %d: the shipment was checked and found to be in good order.\n", i)
	}
	var stock, forms strings.Builder
	sentences := slices.Collect(strings.Lines(prose(random, 600, english(), ".\n")))
	for i := 0; stock.Len() < size; i++ {
		stock.WriteString(sentences[random.IntN(len(sentences))])
	}
	for i := 0; forms.Len() < size; i++ {
		fmt.Fprintf(&forms, "Report number %d of the northern depot\n\n%s\n", i, strings.Join(sentences, ""))
	}
	return map[string]string{
		"stock sentences": stock.String(),
		"filled-in forms": forms.String(),
		"lines":           prose(random, size, english(), ".\n"),
		"numbered lines":  log.String(),
		"one long line":   prose(random, size, english(), ". "),
		"no punctuation":  prose(random, size, english(), ""),
		"chinese":         prose(random, size, strings.Split("货车中午离开仓库因为下雨回来得很晚", ""), "。"),
		"emoji":           prose(random, size, strings.Split("🚚📦🌧🕛🏭🛣", ""), ""),
		"one line again":  strings.Repeat("The same line, over and over.\n", size/30),
		"one letter":      strings.Repeat("a", size),
		"not UTF-8":       strings.Repeat("\x80", size),
	}
}

func TestChunksFitAndOverlap(t *testing.T) {
	for name, text := range shapes(rand.New(rand.NewPCG(1, 1)), 50_000) {
		for _, limit := range []int{43, 400, 1500} {
			covered := 0
			for i, c := range chunks(text, limit) {
				piece := text[c.start:c.end]
				if Tokens(piece) > limit || utf8.ValidString(piece) != utf8.ValidString(text) {
					t.Fatalf("%s, limit %d: chunk %d has %d tokens or a broken character", name, limit, i, Tokens(piece))
				}
				if i > 0 && covered < len(text) && (c.start > covered || Tokens(text[c.start:covered]) < min(limit/5, 128)/3) {
					t.Fatalf("%s, limit %d: chunk %d starts at %d, too near the last one's end at %d", name, limit, i, c.start, covered)
				}
				covered = c.end
			}
			if covered != len(text) {
				t.Errorf("%s, limit %d: covered %d of %d bytes", name, limit, covered, len(text))
			}
		}
	}
}

// newChunks adds a line to a text in many places, and counts how often that
// makes each number of chunks that the text did not have before.
func newChunks(random *rand.Rand, text string, places int) map[int]int {
	known := map[string]bool{}
	for _, c := range chunks(text, chunkTokens) {
		known[text[c.start:c.end]] = true
	}
	counts := map[int]int{}
	for range places {
		at := random.IntN(len(text))
		for at > 0 && !utf8.RuneStart(text[at]) {
			at--
		}
		if line := strings.LastIndexByte(text[:at], '\n'); line >= 0 {
			at = line + 1
		}
		edited := text[:at] + prose(random, 1, english(), ".\n") + text[at:]
		fresh := map[string]bool{}
		for _, c := range chunks(edited, chunkTokens) {
			if piece := edited[c.start:c.end]; !known[piece] {
				fresh[piece] = true
			}
		}
		counts[len(fresh)]++
	}
	return counts
}

func TestAnAddedLineChangesFewChunks(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	texts := shapes(random, 200_000)
	for _, name := range []string{"lines", "numbered lines", "filled-in forms", "one long line", "one line again"} {
		for fresh, times := range newChunks(random, texts[name], 10) {
			if fresh > 3 {
				t.Errorf("%s: %d new chunks, %d times", name, fresh, times)
			}
		}
	}
}

// BenchmarkAddedLine reports the calls that one more line in 200 KB costs.
func BenchmarkAddedLine(b *testing.B) {
	random := rand.New(rand.NewPCG(3, 3))
	texts := shapes(random, 200_000)
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		b.Run(name, func(b *testing.B) {
			calls, over := 0, 0
			for fresh, times := range newChunks(random, texts[name], b.N) {
				if calls += fresh * times; fresh > 3 {
					over += times
				}
			}
			b.ReportMetric(float64(calls)/float64(b.N), "calls/op")
			b.ReportMetric(100*float64(over)/float64(b.N), "%over-3")
		})
	}
}
