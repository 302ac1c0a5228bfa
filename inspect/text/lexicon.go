package text

import (
	"iter"
	"math/bits"
	"strings"
)

// Classes is a set of a lexicon's classes, of which there are at most 64.
type Classes uint64

// A Lexicon sorts words and phrases into classes. Its file looks like this:
//
//	# A name and a colon start a class, which may run over several lines.
//	polite: please kindly could_you bitte
//	delete~: delete remove get_rid lösch*
//
// "_" joins the words of a phrase. In a class with "~", a term's first word matches in any
// form that has its [Stem]. "*" stands for any ending.
// Case and accents do not count. A term may be in several classes, and a class may start several times.
type Lexicon struct {
	names []string
	// entries is a hash table that is at most half full. Every word of every text is looked up, and a map takes twice as long.
	entries []entry
	// filter has a bit for each first word, which spares most words a look in the table.
	filter        [1 << 10]uint64
	longestPrefix int
}

type entry struct {
	key     uint64
	classes Classes
	goesOn  bool // a phrase begins so
}

// The three ways to match a first word keep their keys apart.
const (
	byHash uint64 = (iota + 1) << 32
	byStem
	byPrefix
)

// ParseLexicon reads a file that is built into belay. A mistake in it is a bug, and panics.
func ParseLexicon(file string) *Lexicon {
	words := 1
	for _, term := range Terms(file) {
		words += len(AppendWords(make([]Word, 0, 8), term))
	}
	l := &Lexicon{entries: make([]entry, 2*words)}
	for heading, term := range Terms(file) {
		name, stems := strings.CutSuffix(heading, "~")
		if l.find(name) == 0 {
			l.names = append(l.names, name)
		}
		if term != "" {
			l.add(term, l.find(name), stems)
		}
	}
	return l
}

// Terms yields each term of a lexicon's file with the heading of its class, after
// that heading with no term.
func Terms(file string) iter.Seq2[string, string] {
	return func(yield func(heading, term string) bool) {
		heading := ""
		for line := range strings.Lines(file) {
			if line[0] == '#' {
				continue
			}
			for term := range strings.FieldsSeq(line) {
				if name, starts := strings.CutSuffix(term, ":"); starts {
					heading, term = name, ""
				}
				if !yield(heading, term) {
					return
				}
			}
		}
	}
}

func (l *Lexicon) add(term string, class Classes, stems bool) {
	words := AppendWords(nil, term)
	if class == 0 || len(words) == 0 {
		panic("text: the term " + term + " has no class among the first 64, or no letters")
	}
	key := byHash | uint64(words[0].Hash)
	if strings.HasSuffix(term, "*") {
		key, l.longestPrefix = byPrefix|uint64(words[0].Hash), max(l.longestPrefix, len(words[0].Text))
	} else if stems {
		key = byStem | uint64(words[0].Stem)
	}
	l.filter[filterBit(key)/64] |= 1 << (filterBit(key) % 64)
	for _, w := range words[1:] {
		e := l.entry(key)
		e.key, e.goesOn, key = key, true, extend(key, w)
	}
	e := l.entry(key)
	e.key, e.classes = key, e.classes|class
}

func filterBit(key uint64) uint16 { return uint16(key + key>>32) }

// entry returns the one with a key, or else the empty one where it belongs.
func (l *Lexicon) entry(key uint64) *entry {
	at, _ := bits.Mul64(key*0x9E3779B97F4A7C15, uint64(len(l.entries)))
	for l.entries[at].key != key && l.entries[at].key != 0 {
		if at++; at == uint64(len(l.entries)) {
			at = 0
		}
	}
	return &l.entries[at]
}

func extend(key uint64, w Word) uint64 { return key>>32<<32 | uint64(Join(uint32(key), w.Hash)) }

func (l *Lexicon) find(name string) Classes {
	for i, n := range l.names {
		if n == name {
			return 1 << i
		}
	}
	return 0
}

// Class returns the classes of those names. An unknown name is a bug, and panics.
func (l *Lexicon) Class(names ...string) (set Classes) {
	for _, name := range names {
		class := l.find(name)
		if class == 0 {
			panic("text: the lexicon has no class " + name)
		}
		set |= class
	}
	return set
}

// Names returns the names of the classes in a set, in the file's order.
func (l *Lexicon) Names(set Classes) (names []string) {
	for ; set != 0; set &= set - 1 {
		names = append(names, l.names[bits.TrailingZeros64(uint64(set))])
	}
	return names
}

// Match returns the classes of the longest term that words start with, and its length. With no such term, both are 0.
func (l *Lexicon) Match(words []Word) (classes Classes, length int) {
	if len(words) == 0 {
		return 0, 0
	}
	var m match
	m.try(l, byHash|uint64(words[0].Hash), words)
	m.try(l, byStem|uint64(words[0].Stem), words)
	if l.longestPrefix > 0 {
		var buf [64]byte
		folded, _, _ := scan(buf[:0], words[0].Text, 0)
		h := hash(nil)
		for _, c := range folded[:min(len(folded), l.longestPrefix)] {
			h = hashOn(h, c)
			m.try(l, byPrefix|uint64(h), words)
		}
	}
	return m.classes, m.length
}

type match struct {
	classes Classes
	length  int
}

// try follows the terms whose first word has a key.
func (m *match) try(l *Lexicon, key uint64, words []Word) {
	if bit := filterBit(key); l.filter[bit/64]>>(bit%64)&1 != 0 {
		m.follow(l, key, words)
	}
}

func (m *match) follow(l *Lexicon, key uint64, words []Word) {
	for n := 1; ; n++ {
		e := l.entry(key)
		if e.classes != 0 && n > m.length {
			m.classes, m.length = e.classes, n
		} else if n == m.length {
			m.classes |= e.classes
		}
		if !e.goesOn || n == len(words) {
			return
		}
		key = extend(key, words[n])
	}
}

// In returns the classes of all the terms in s.
func (l *Lexicon) In(s string) (all Classes) {
	var buf [16]Word
	for words := AppendWords(buf[:0], s); len(words) > 0; {
		classes, n := l.Match(words)
		all, words = all|classes, words[max(n, 1):]
	}
	return all
}
