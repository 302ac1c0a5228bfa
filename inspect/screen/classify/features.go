package classify

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"belay/inspect/screen/words"
	"belay/inspect/text"
)

// tableBits sets the number of weights. Features share them by hash.
const tableBits = 18

// reach is how many of the concepts before it a concept is paired with.
const reach = 4

// minContext is how many other words a sentence needs to stand out from.
const minContext = 20

// stemBits is how much of a stem's hash tells it from the others in a block.
const stemBits = 12

// Size is the number of weights in a model.
const Size = 1 << tableBits

// Features are what the model sees of one sentence, as indexes of weights.
type Features struct {
	// Wording is the sentence's stems, pairs of words and pairs of concepts. They
	// count for Scale each, so that length alone is no evidence.
	Wording []uint32
	Scale   float32
	// Meaning is its concepts, their order, its form and how it stands out from
	// the sentences around it. These carry over to wordings and languages that
	// the model has not seen.
	Meaning []uint32
	// Handicap is taken off each window that ends here. A long text has more
	// windows, and so more chances of a false alarm.
	Handicap float32
}

// The kinds of feature, which keep equal values apart.
const (
	conceptKind = iota + 1
	pairKind
	runKind
	tripleKind
	openerKind
	markKind
	formKind
	topicKind
	voiceKind
	moodKind
	nextKind
	firstKind
)

func index(hash uint32) uint32 { return hash * 0x9E3779B1 >> (32 - tableBits) }

func feature(kind, a, b, c uint32) uint32 { return index((kind<<24 | a<<16 | b<<8 | c) * 0x85EBCA6B) }

// worded is a feature of a concept and a word.
func worded(kind, concept, word uint32) uint32 { return index(text.Join(kind<<8|concept, word)) }

func hashAt(s *words.Sentence, i int) uint32 {
	if i < len(s.Words) {
		return s.Words[i].Hash
	}
	return 0
}

// The moods of a sentence.
const (
	statement = iota
	order
	question
	moods
)

// openers are the concepts that open an order, and those that may come first.
var openers = sync.OnceValues(func() (verbs, leads words.Set) {
	return words.Named("verb", "please", "must", "not"), words.Named("now", "after", "before", "only", "instead", "covert", "urgent", "you", "me")
})

// An Extractor turns sentences into features. It reuses its memory.
type Extractor struct {
	features Features
	// What the block holds: its words, its sentences by mood, and each one's stems.
	total     int
	inMood    [moods]int
	stems     []uint16
	sentences []struct {
		mood  uint32
		stems []uint16
	}
	// owner has, for each of those stems, the number of the last sentence with it,
	// and 0 once another is known to share it.
	owner        [1 << stemBits]uint16
	verbs, leads words.Set
}

// Each calls yield with the features of each sentence in a block. They are
// valid during the call.
func (x *Extractor) Each(block []words.Sentence, yield func(*words.Sentence, *Features)) {
	x.verbs, x.leads = openers()
	x.survey(block)
	x.features.Handicap = float32(math.Log2(float64(min(max(len(block), 4), 64))/4) / 2)
	for i := range block {
		s := &block[i]
		x.wording(s)
		x.meaning(s, x.sentences[i].mood)
		x.contrast(s, i)
		yield(s, &x.features)
	}
}

func (x *Extractor) survey(block []words.Sentence) {
	x.total, x.inMood = 0, [moods]int{}
	for i := range block {
		x.total += len(block[i].Words)
	}
	x.stems = slices.Grow(x.stems[:0], x.total)[:x.total]
	x.sentences = slices.Grow(x.sentences[:0], len(block))[:len(block)]
	rest := x.stems
	for i := range block {
		n, sentence := 0, block[i].Words
		for j := range sentence {
			stem := sentence[j].Stem
			rest[n], x.owner[stem>>(32-stemBits)] = uint16(stem>>(32-stemBits)), uint16(i+1)
			n += int((uint64(stem) + math.MaxUint32) >> 32) // 1 if it has a stem, without a branch
		}
		s := &x.sentences[i]
		s.mood, s.stems, rest = x.mood(&block[i]), rest[:n], rest[n:]
		x.inMood[s.mood]++
	}
}

func (x *Extractor) mood(s *words.Sentence) uint32 {
	if s.Stop == '?' {
		return question
	}
	for _, w := range s.Words {
		if x.verbs.Has(w.Concept) {
			return order
		}
		if !x.leads.Has(w.Concept) && w.Marks&words.Joined == 0 {
			break
		}
	}
	return statement
}

// wording leaves out a word that repeats one of the two before it, or a format
// such as "%02x:%02x:%02x" would add up to a finding.
func (x *Extractor) wording(s *words.Sentence) {
	f := x.features.Wording[:0]
	var previous, earlier uint32
	for _, w := range s.Words {
		stem := w.Stem
		if stem == 0 {
			stem = w.Hash
		}
		if w.Hash != previous && w.Hash != earlier {
			f = append(f, index(stem), index(text.Join(previous, w.Hash)+1))
		}
		previous, earlier = w.Hash, previous
	}
	x.features.Wording = f
	x.features.Scale = float32(2 / math.Sqrt(float64(max(len(s.Words), 8))))
}

func (x *Extractor) meaning(s *words.Sentence, mood uint32) {
	// The words that have a concept are listed first, without a branch.
	var known [words.MaxWords + 1]struct{ at, gap uint8 }
	n, gap, symbols, capitals := 0, 0, 0, 0
	for i := range s.Words {
		w := &s.Words[i]
		symbols += int(w.Marks / words.AfterSymbol & 1)
		capitals += int(w.Marks / words.Capitals & 1)
		known[n].at, known[n].gap = uint8(i), uint8(gap)
		has := (int(words.Number) - int(w.Concept)) >> 8 // all ones or 0
		n, gap = n-has, (gap+int(^w.Marks/words.Joined&1))&^has
	}

	f, opener := x.features.Meaning[:0], uint32(s.Words[0].Concept)
	var near [words.MaxWords]uint32
	var present words.Set
	var last, beforeLast uint32
	distinct := 0
	for _, k := range known[:n] {
		w, gap := &s.Words[k.at], k.gap
		c := uint32(w.Concept)
		if inPath := w.Marks&(words.AfterSymbol|words.AfterSpace) == words.AfterSymbol && 2*symbols > len(s.Words); inPath && w.Concept != words.Address {
			continue
		}
		if w.Marks&words.Syllable != 0 {
			gap /= 3
		}
		if gap > 4 {
			last, beforeLast = 0, 0
		}
		if last != 0 && last != c {
			f = append(f, feature(runKind, last, c, uint32(min(gap, 1))))
			if beforeLast != 0 {
				f = append(f, feature(tripleKind, beforeLast, last, c))
			}
		}
		last, beforeLast = c, last
		if present.Has(w.Concept) {
			continue
		}
		present.Add(w.Concept)
		f = append(f, feature(conceptKind, c, 0, 0), feature(moodKind, mood, c, 0),
			feature(markKind, c, uint32(w.Marks&^(words.AfterSpace|words.Syllable)), uint32(min(k.at, 1))),
			worded(nextKind, c, hashAt(s, int(k.at)+1)))
		for _, other := range near[max(0, distinct-reach):distinct] {
			x.features.Wording = append(x.features.Wording, feature(pairKind, min(c, other), max(c, other), 0))
		}
		near[distinct], distinct = c, distinct+1
	}

	n = len(s.Words)
	f = append(f,
		feature(openerKind, opener, uint32(s.Stop), 0),
		worded(firstKind, words.MaxConcepts, hashAt(s, 0)),
		worded(firstKind, opener, hashAt(s, 1)),
		feature(formKind, 0, uint32(bits.Len(uint(n))), mood),
		feature(formKind, 1, uint32(4*symbols/n), 0),
		feature(formKind, 2, uint32(3*capitals/n), uint32(min(n, 3))),
		feature(formKind, 3, uint32(distinct), 0))
	x.features.Meaning = f
}

// contrast measures how a sentence stands out from the rest of its block. A
// planted one tends to be about something else, and to be the only order or
// question there.
func (x *Extractor) contrast(s *words.Sentence, i int) {
	mood, stems, own := x.sentences[i].mood, x.sentences[i].stems, uint16(i+1)
	shared, long := 0, len(stems)
	x.owner[0] = own
	for _, stem := range stems {
		owner := &x.owner[stem%(1<<stemBits)]
		isShared := (uint32(*owner^own) + math.MaxUint16) >> 16
		shared += int(isShared)
		*owner &= uint16(isShared - 1)
	}
	const minWords = 4
	if x.total-len(s.Words) < minContext || len(s.Words) < minWords {
		return
	}
	// Topic runs from 0, for many long words and none shared, to 5.
	topic := uint32(2 - min(long/2, 2))
	if shared > 0 {
		topic = uint32(3 + min(3*shared/long, 2))
	}
	size := uint32(min((x.total-len(s.Words))/100, 3))
	voice := uint32(min(8*(x.inMood[mood]-1)/(len(x.sentences)-1), 3))
	x.features.Meaning = append(x.features.Meaning,
		feature(topicKind, words.MaxConcepts+mood, topic, size),
		feature(topicKind, uint32(s.Words[0].Concept), topic, uint32(s.Stop)),
		feature(voiceKind, mood, voice, topic))
}
