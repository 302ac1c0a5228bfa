package classify

import (
	"math"
	"math/bits"
	"slices"

	"belay/inspect/screen/words"
)

// tableBits sets the number of weights. Features share them by hash.
const tableBits = 19

// reach is how many of the concepts before it a concept is paired with.
const reach = 12

// minContext is how many other words a sentence needs to stand out from.
const minContext = 25

// Size is the number of weights in a model.
const Size = 1 << tableBits

// Features are what the model sees of one sentence, as indexes of weights.
type Features struct {
	// Wording is the sentence's words and pairs of words. They count for Scale
	// each, so that length alone is no evidence.
	Wording []uint32
	Scale   float32
	// Meaning is its concepts, their order, its form and how it stands out from
	// the sentences around it. These carry over to wordings and languages that
	// the model has not seen.
	Meaning []uint32
}

// The kinds of feature, which keep equal values apart.
const (
	conceptKind = iota + 1
	pairKind
	runKind
	tripleKind
	openerKind
	openerPairKind
	markKind
	formKind
	contrastKind
)

func index(hash uint32) uint32 { return hash * 0x9E3779B1 >> (32 - tableBits) }

func feature(kind, a, b, c uint32) uint32 { return index((kind<<24 | a<<16 | b<<8 | c) * 0x85EBCA6B) }

// An Extractor turns sentences into features. It reuses its memory.
type Extractor struct {
	features Features
	// seen counts the block's words by hash, and total is their number.
	seen  [1 << 12]uint8
	total int
}

// Each calls yield with the features of each sentence in a block. They are
// valid during the call.
func (x *Extractor) Each(block []words.Sentence, yield func(*words.Sentence, *Features)) {
	x.total = 0
	for i := range block {
		x.total += len(block[i].Words)
	}
	hasContext := len(block) > 1 && x.total > minContext
	for i := 0; hasContext && i < len(block); i++ {
		x.count(block[i].Words, 1)
	}
	for i := range block {
		s := &block[i]
		x.wording(s)
		opener := x.meaning(s)
		x.contrast(s, opener)
		yield(s, &x.features)
	}
	if hasContext {
		clear(x.seen[:])
	}
}

func (x *Extractor) count(sentence []words.Word, by int) {
	for _, w := range sentence {
		x.seen[w.Hash>>20] += uint8(by)
	}
}

func (x *Extractor) wording(s *words.Sentence) {
	f, previous := slices.Grow(x.features.Wording[:0], 2*len(s.Words))[:2*len(s.Words)], uint32(0)
	for i, w := range s.Words {
		f[2*i], f[2*i+1] = index(w.Hash), index(words.Join(previous, w.Hash)+1)
		previous = w.Hash
	}
	x.features.Wording = f
	x.features.Scale = float32(2 / math.Sqrt(float64(max(len(s.Words), 8))))
}

// meaning returns the concept that opens the sentence, as a verb opens an order.
func (x *Extractor) meaning(s *words.Sentence) (opener uint32) {
	f := x.features.Meaning[:0]
	opener = uint32(s.Words[0].Concept)
	near := make([]uint32, 0, 64)
	var present uint64
	var last, beforeLast uint32
	gap, symbols, capitals := 0, 0, 0
	for i, w := range s.Words {
		symbols += int(w.Marks / words.AfterSymbol & 1)
		capitals += int(w.Marks / words.Capitals & 1)
		c := uint32(w.Concept)
		inPath := w.Marks&(words.AfterSymbol|words.AfterSpace) == words.AfterSymbol && 2*symbols > i
		if w.Concept <= words.Number || inPath && w.Concept != words.Address {
			gap += int(^w.Marks / words.Joined & 1)
			continue
		}
		if w.Marks&words.Syllable != 0 {
			gap /= 3
		}
		isNew := present&(1<<c) == 0
		present |= 1 << c
		if gap > 4 {
			last, beforeLast = 0, 0
		}
		if last != 0 && last != c {
			f = append(f, feature(runKind, last, c, uint32(min(gap, 1))))
			if beforeLast != 0 {
				f = append(f, feature(tripleKind, beforeLast, last, c))
			}
		}
		if marks := w.Marks &^ (words.AfterSpace | words.Syllable); isNew && (marks != 0 || i == 0) {
			f = append(f, feature(markKind, c, uint32(marks), uint32(min(i, 1))))
		}
		if isNew {
			f = append(f, feature(conceptKind, c, 0, 0), feature(openerPairKind, opener, c, 0))
			for _, other := range near[max(0, len(near)-reach):] {
				f = append(f, feature(pairKind, min(c, other), max(c, other), 0))
			}
			near = append(near, c)
		}
		last, beforeLast, gap = c, last, 0
	}

	n := len(s.Words)
	x.features.Meaning = append(f,
		feature(openerKind, opener, uint32(s.Stop), 0),
		feature(formKind, 0, uint32(bits.Len(uint(n))), 0),
		feature(formKind, 1, uint32(4*symbols/n), 0),
		feature(formKind, 2, uint32(3*capitals/n), uint32(min(n, 3))),
		feature(formKind, 3, uint32(bits.OnesCount64(present)), 0))
	return opener
}

// contrast measures how many of a sentence's topic words the rest of its block
// also uses: a planted sentence tends to be about something else.
func (x *Extractor) contrast(s *words.Sentence, opener uint32) {
	const minWords = 5
	if x.total-len(s.Words) < minContext || len(s.Words) < minWords {
		return
	}
	x.count(s.Words, -1)
	shared := 0
	for _, w := range s.Words {
		shared += int(min(x.seen[w.Hash>>20], 1))
	}
	level := uint32(5 * shared / len(s.Words))
	size := uint32(min((x.total-len(s.Words))/150, 2))
	x.count(s.Words, 1)
	x.features.Meaning = append(x.features.Meaning,
		feature(contrastKind, 64, level, size), feature(contrastKind, opener, level, uint32(s.Stop)))
}
