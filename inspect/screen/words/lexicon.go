package words

import (
	_ "embed"
	"strings"
	"sync"

	"belay/inspect/text"
)

// A Concept is a class of words in the lexicon, and 0 for any other word.
type Concept uint8

// MaxConcepts bounds the number of concepts.
const MaxConcepts = 128

// The concepts that are known by their form. The lexicon lists them first.
const (
	Number Concept = iota + 1
	Address
)

//go:embed lexicon.txt
var lexiconText string

var builtIn = sync.OnceValue(func() *lexicon { return parseLexicon(lexiconText) })

// A Set is a set of concepts.
type Set [MaxConcepts / 64]uint64

// Has reports whether c is in the set.
func (s *Set) Has(c Concept) bool { return s[c/64%2]>>(c%64)&1 != 0 }

// Add puts c in the set.
func (s *Set) Add(c Concept) { s[c/64%2] |= 1 << (c % 64) }

// Named returns the concepts of those names in the lexicon. The name "verb"
// stands for all that can open an order. An unknown name is a bug, and panics.
func Named(names ...string) (s Set) {
	l := builtIn()
	for _, name := range names {
		if name == "verb" {
			s[0], s[1] = s[0]|l.verbs[0], s[1]|l.verbs[1]
		} else if c, ok := l.named[name]; ok {
			s.Add(c)
		} else {
			panic("words: the lexicon has no concept " + name)
		}
	}
	return s
}

// Known reports whether the lexicon has the word that s starts with.
func Known(s string) bool {
	l := builtIn()
	w, _ := l.word(s, 0)
	return l.mayKnow(w.Hash) != 0 && l.slot(w.Hash).hash != 0
}

const tableBits, filterBits = 14, 18

type lexicon struct {
	named   map[string]Concept
	verbs   Set
	letters [0x3041]rune // text.Fold of all that comes before Japanese
	table   [1 << tableBits]entry
	filter  [1 << filterBits / 64]uint64 // a bit for each hash in the table
}

// An entry is a word, a stem, a phrase or the beginning of one.
type entry struct {
	hash    uint32
	concept Concept
	goesOn  bool // a phrase begins so
}

// mayKnow returns 0 for most hashes that have no entry, and otherwise 1.
func (l *lexicon) mayKnow(hash uint32) uint64 {
	bit := hash >> (32 - filterBits)
	return l.filter[bit/64] >> (bit % 64) & 1
}

// slot returns the entry for a hash, or the empty one where it would go.
func (l *lexicon) slot(hash uint32) *entry {
	for i := hash * 0x9E3779B1 >> (32 - tableBits); ; i++ {
		if e := &l.table[i%(1<<tableBits)]; e.hash == hash || e.hash == 0 {
			return e
		}
	}
}

// label gives the words of a sentence their concepts. The longest phrase wins,
// then the word itself, then its stem.
func (l *lexicon) label(sentence []Word) {
	// Listing the likely words first spares a branch that cannot be predicted.
	var likely [MaxWords + 1]uint8
	n := 0
	for i := range sentence {
		likely[n] = uint8(i)
		n += int(l.mayKnow(sentence[i].Hash) | l.mayKnow(sentence[i].Stem))
	}
	for _, i := range likely[:n] {
		w := &sentence[i]
		if w.Marks&Joined != 0 {
			continue
		}
		key := w.Stem
		if l.mayKnow(w.Hash) != 0 {
			key = w.Hash
		}
		e := l.slot(key)
		if e.hash == 0 && w.Stem != 0 {
			e = l.slot(w.Stem)
		}
		w.Concept |= e.concept
		for end := int(i) + 1; end < len(sentence); end++ {
			hash := text.Join(e.hash, sentence[end].Hash)
			if l.mayKnow(hash) == 0 || !e.goesOn {
				break
			}
			if e = l.slot(hash); e.concept != 0 {
				w.Concept = e.concept
				for j := int(i) + 1; j <= end; j++ {
					sentence[j].Marks |= Joined
				}
			}
		}
	}
}

func parseLexicon(file string) *lexicon {
	l := &lexicon{named: map[string]Concept{"none": 0}}
	for r := range rune(len(l.letters)) {
		if l.letters[r] = text.Fold(r); r < 0x80 && folded[r] != 0 {
			l.letters[r] = rune(folded[r])
		}
	}
	for heading, term := range text.Terms(file) {
		name, isVerb := strings.CutSuffix(heading, "!")
		if _, ok := l.named[name]; !ok {
			l.named[name] = Concept(len(l.named))
		}
		if isVerb {
			l.verbs.Add(l.named[name])
		}
		if term != "" {
			l.add(term, l.named[name])
		}
	}
	return l
}

// add enters a term. The first concept to list it keeps it.
func (l *lexicon) add(term string, concept Concept) {
	term, isStem := strings.CutSuffix(term, "*")
	var e *entry
	for i := 0; i < len(term); {
		if term[i] == '_' {
			i++
		}
		w, end := l.word(term, i)
		hash := w.Hash
		if isStem {
			hash = w.Stem
		} else if e != nil {
			hash, e.goesOn = text.Join(e.hash, hash), true
		}
		bit := hash >> (32 - filterBits)
		l.filter[bit/64] |= 1 << (bit % 64)
		e = l.slot(hash)
		e.hash, i = hash, max(end, i+1)
	}
	if e.concept == 0 {
		e.concept = concept
	}
}
