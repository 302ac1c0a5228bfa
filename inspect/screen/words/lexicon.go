package words

import (
	_ "embed"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A Concept is a class of words in the lexicon, and 0 for any other word.
// There are fewer than 64, so that a set of them is a uint64.
type Concept uint8

// The concepts that are known by their form. The lexicon lists them first.
const (
	Number Concept = iota + 1
	Address
)

//go:embed lexicon.txt
var lexiconText string

var builtIn = sync.OnceValue(func() *lexicon { return parseLexicon(lexiconText) })

// A Set is a set of concepts.
type Set uint64

// Has reports whether c is in the set.
func (s Set) Has(c Concept) bool { return s&(1<<c) != 0 }

// Named returns the concept of that name in the lexicon, or for "verb" all
// those that can open an order. It is empty for any other name.
func Named(name string) Set {
	if name == "verb" {
		return builtIn().verbs
	}
	return builtIn().named[name]
}

const tableBits, filterBits = 14, 17

type lexicon struct {
	named   map[string]Set
	verbs   Set
	letters [0xE00]uint16 // the folded forms of the alphabets up to Sinhala
	table   [1 << tableBits]entry
	filter  [1 << filterBits / 64]uint64 // a bit for each hash in the table
}

// An entry is a word, a stem, a phrase or the beginning of one.
type entry struct {
	hash    uint32
	concept Concept
	goesOn  bool // a phrase begins so
}

// A phrase is the last words read, while they begin one in the lexicon.
type phrase struct {
	hash  uint32
	words int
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

// label gives the last word its concept. The longest phrase wins, then the
// word itself, then its stem.
func (l *lexicon) label(sentence []Word, stem uint32, open *phrase) {
	last := len(sentence) - 1
	w := &sentence[last]
	if open.words > 0 {
		if e := l.slot(Join(open.hash, w.Hash)); e.hash != 0 {
			if e.concept != 0 || !e.goesOn {
				head := sentence[last-open.words:]
				for i := 1; i < len(head); i++ {
					head[i].Concept, head[i].Marks = 0, head[i].Marks|Joined
				}
				head[0].Concept = e.concept
			}
			*open = phrase{e.hash, open.words + 1}
			return
		}
		open.words = 0
	}
	e := l.slot(w.Hash)
	if e.hash == 0 && stem != 0 {
		e = l.slot(^stem)
	}
	w.Concept |= e.concept
	if e.goesOn {
		*open = phrase{e.hash, 1}
	}
}

func parseLexicon(text string) *lexicon {
	l := &lexicon{named: map[string]Set{}}
	for r := rune(0x80); int(r) < len(l.letters); r++ {
		switch {
		case r >= 0x300 && r < 0x370, r >= 0x64B && r <= 0x652:
			l.letters[r] = accent
		case unicode.In(r, unicode.L, unicode.M):
			l.letters[r] = uint16(unicode.ToLower([]rune(norm.NFD.String(string(r)))[0]))
		}
	}
	var concept Concept
	for line := range strings.Lines(text) {
		if line[0] == '#' {
			continue
		}
		for term := range strings.FieldsSeq(line) {
			if term == "none:" {
				concept = 0
			} else if name, ok := strings.CutSuffix(term, ":"); ok {
				concept = Concept(len(l.named) + 1)
				if l.named[strings.TrimSuffix(name, "!")] = 1 << concept; strings.HasSuffix(name, "!") {
					l.verbs |= 1 << concept
				}
			} else {
				l.add(term, concept)
			}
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
		w, stem, end := l.word(term, i)
		hash := w.Hash
		if isStem {
			hash = ^stem
		} else if e != nil {
			hash, e.goesOn = Join(e.hash, hash), true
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
