package review

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"belay/inspect/judge"
)

const (
	// An excerpt is made of blocks of this many bytes.
	block = 96
	// searchBytes bounds the bytes that are searched in one text, over all keywords.
	searchBytes = 512 << 10
	maxKeywords = 32
	// A keyword that stands in more places than this says nothing about any of them.
	maxPlaces = 6
)

// keywords are the words of the call, by which the places that it came from are found.
// The longest come first.
func keywords(c *Case) []string {
	texts := []string{strings.ReplaceAll(c.Tool, "_", " ")}
	for _, v := range c.Values[:min(len(c.Values), maxValues)] {
		texts = append(texts, v.Text[:min(len(v.Text), 400)])
	}
	var rare, common []string
	for word := range strings.FieldsFuncSeq(strings.Join(texts, " "), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@_-", r)
	}) {
		switch {
		case len(word) > 2 && strings.ContainsAny(word, "0123456789@_-"):
			rare = append(rare, word)
		case len(word) > 3:
			common = append(common, word[1:]) // whatever the case of its first letter
		}
	}
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	slices.SortFunc(rare, longestFirst)
	slices.SortFunc(common, longestFirst)
	words := slices.Compact(append(rare, common...))
	return words[:min(len(words), maxKeywords)]
}

// excerpt returns about that many tokens of a step: the stretches around its marks and the
// call's words, then its start and its end.
func excerpt(s Step, tokens int, words []string) string {
	if size(s.Text) <= tokens {
		return s.Text
	}
	scores := scoreBlocks(s, words)
	best := slices.SortedFunc(maps.Keys(scores), func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), a-b) })
	at := func(i int) string { return s.Text[runeStart(s.Text, i*block):runeStart(s.Text, (i+1)*block)] }
	var chosen []int
	for _, i := range best {
		if tokens -= size(at(i)) + 1; tokens < 0 {
			break
		}
		chosen = append(chosen, i)
	}
	if chosen == nil {
		return clip(s.Text, questionTokens)
	}
	slices.Sort(chosen)
	var out strings.Builder
	next := 0
	for _, i := range chosen {
		if i != next {
			out.WriteString("…")
		}
		out.WriteString(at(i))
		next = i + 1
	}
	if next*block < len(s.Text) {
		out.WriteString("…")
	}
	return out.String()
}

func scoreBlocks(s Step, words []string) map[int]float64 {
	scores, last := map[int]float64{}, (len(s.Text)-1)/block
	add := func(offset, reach int, score float64) {
		for i := max(offset/block-reach, 0); i <= min(offset/block+reach, last); i++ {
			scores[i] += score / float64(1+max(i-offset/block, offset/block-i))
		}
	}
	add(0, 64, 0.6)
	add(len(s.Text)-1, 16, 0.3)
	for _, mark := range s.Marks[:min(len(s.Marks), maxPlaces)] {
		add(mark+block, 4, 4)
	}
	for _, word := range words[:min(len(words), max(searchBytes/len(s.Text), 2))] {
		var places []int
		for from := 0; len(places) <= maxPlaces; {
			i := strings.Index(s.Text[from:], word)
			if i < 0 {
				break
			}
			places, from = append(places, from+i), from+i+len(word)
		}
		for _, place := range places {
			if len(places) <= maxPlaces {
				add(place, 3, float64(min(len(word), 12))/6/float64(len(places)))
			}
		}
	}
	return scores
}

func runeStart(text string, i int) int {
	for i = min(i, len(text)); i > 0 && i < len(text) && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}

// clip returns a text's start and end, if it has more than that many tokens.
func clip(text string, tokens int) string {
	if len(text) <= 5*tokens && judge.Tokens(text) <= tokens {
		return text
	}
	for bytes := min(len(text), 4*tokens); bytes > 0; bytes = bytes * 7 / 8 {
		short := text[:runeStart(text, bytes*3/4)] + "…" + text[runeStart(text, len(text)-bytes/4):]
		if judge.Tokens(short) <= tokens {
			return short
		}
	}
	return ""
}
