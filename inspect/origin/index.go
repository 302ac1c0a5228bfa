package origin

import (
	"iter"
	"math"
	"math/bits"

	"belay/inspect/text"
)

// A posting says that a sentence has a term: the hash of a stem, a recipient, a host or a number.
type posting struct{ term, sentence uint32 }

// An index finds the sentences that have a term, in six bytes for each posting. Now and then it
// also gives one that has not.
type index struct {
	// starts has the offset of each bucket in entries.
	starts []uint32
	// masks has a bit for each term in a bucket. Most terms are not in a text, and it is all that they touch.
	masks []uint32
	// An entry has a sentence in its low bits, and the low bits of the term above them.
	entries      []uint32
	sentenceBits uint8
}

func newIndex(postings []posting, sentences int) index {
	x := index{starts: make([]uint32, len(postings)/4+2), entries: make([]uint32, len(postings)), sentenceBits: uint8(bits.Len(uint(sentences)))}
	x.masks = make([]uint32, len(x.starts)-1)
	for _, p := range postings {
		b := x.bucket(p.term)
		x.starts[b]++
		x.masks[b] |= 1 << (p.term % 32)
	}
	for i := 1; i < len(x.starts); i++ {
		x.starts[i] += x.starts[i-1]
	}
	for i := len(postings) - 1; i >= 0; i-- {
		p := postings[i]
		start := &x.starts[x.bucket(p.term)]
		*start--
		x.entries[*start] = p.term<<x.sentenceBits | p.sentence
	}
	return x
}

func (x *index) bucket(term uint32) int {
	return int(uint64(term*0x9E3779B1) * uint64(len(x.masks)) >> 32)
}

func (x *index) candidates(term uint32) []uint32 {
	b := x.bucket(term)
	if x.masks[b]>>(term%32)&1 == 0 {
		return nil
	}
	return x.entries[x.starts[b]:x.starts[b+1]]
}

// rarest returns the stem of the first word with the fewest candidates, unless one of the words is missing.
func (x *index) rarest(words []text.Word) (stem uint32, all bool) {
	fewest := math.MaxInt
	for i := range words {
		if !x.Has(words[i].Stem) {
			return 0, false
		}
		if n := len(x.candidates(words[i].Stem)); n < fewest {
			stem, fewest = words[i].Stem, n
		}
	}
	return stem, true
}

// Having returns, in order and once each, the sentences that have a word with this stem.
func (x *index) Having(stem uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		want, last := stem<<x.sentenceBits, -1
		for _, e := range x.candidates(stem) {
			if sentence := int(e ^ want); sentence>>x.sentenceBits == 0 && sentence != last {
				if last = sentence; !yield(sentence) {
					return
				}
			}
		}
	}
}

// Has reports whether any sentence has a word with this stem.
func (x *index) Has(stem uint32) bool {
	want := stem << x.sentenceBits
	for _, e := range x.candidates(stem) {
		if (e^want)>>x.sentenceBits == 0 {
			return true
		}
	}
	return false
}
