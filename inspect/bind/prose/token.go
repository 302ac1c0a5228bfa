package prose

import (
	"strconv"
	"strings"
)

// A token is a word, or a phrase of the lexicon, with its classes.
type token struct {
	word
	tags tag
}

// A language says which word list a sentence was read with.
type language uint8

const (
	unknownLanguage language = iota // read as English, with no sign that it is
	englishLanguage
	otherLanguage
)

// A reader tags one sentence at a time.
type reader struct {
	scanner
	tokens, spare []token
	// all is the union of the tokens' tags.
	all      tag
	language language
	// asking means that the sentence ends in a question mark.
	asking bool
	// unsure means that some clause was in no language that it knows.
	unsure bool
	// helps means that some clause asked for help, and remarks that one said in what manner.
	helps, remarks bool
}

// tag reads the sentence that was scanned last.
func (r *reader) tag() {
	l := loadLexicon()
	r.tokens, r.all = r.match(l.english, r.tokens[:0])
	if r.all&english != 0 {
		r.language = englishLanguage
		return
	}
	var all tag
	r.language = unknownLanguage
	// Stems of other languages also match English words, such as "install".
	if r.spare, all = r.match(l.other, r.spare[:0]); (all&^verbs != 0 || all != 0 && r.all&verbs == 0) && !r.outnumbers(all) {
		r.tokens, r.spare, r.all, r.language = r.spare, r.tokens, all, otherLanguage
		for _, t := range r.spare { // loan words
			if t.tags&(noun|bent) == 0 {
				r.all |= t.tags & Effects
			}
		}
	}
}

// outnumbers reports whether the English words are too many for the others to be more than chance,
// as "was" and "van" are.
func (r *reader) outnumbers(other tag) bool {
	inEnglish, inOther := known(r.tokens), known(r.spare)
	return inEnglish >= inOther+3 || inOther == 1 && inEnglish > 1 && other&verbs == 0 && r.all&verbs != 0
}

// known counts the tokens that a word list has.
func known(tokens []token) (n int) {
	for _, t := range tokens {
		if t.tags != 0 {
			n++
		}
	}
	return n
}

func (r *reader) match(t trie, tokens []token) (_ []token, all tag) {
	end := 0
	for _, w := range r.last {
		if w.from < end {
			tokens[len(tokens)-1].to = w.to
			continue
		}
		tags, size := t.longest(r.words[w.from:])
		tokens, all, end = append(tokens, token{w, tags}), all|tags, w.from+size
	}
	return tokens, all
}

// is reports whether there is a token i, and it has one of the tags.
func (r *reader) is(i int, tags tag) bool {
	return i >= 0 && i < len(r.tokens) && r.tokens[i].tags&tags != 0
}

// after reports whether one of the n tokens before i, in its clause, has one of
// the tags.
func (r *reader) after(i, n int, tags tag) bool {
	for ; n > 0 && i > 0 && !r.tokens[i].pause; i, n = i-1, n-1 {
		if r.is(i-1, tags) {
			return true
		}
	}
	return false
}

// A cue is a run of word classes, each within some words of the one before.
type cue struct {
	anchored bool
	steps    []step
	// needs is the union of the steps' tags.
	needs tag
}

type step struct {
	gap  int
	tags tag
}

func (l *lexicon) parseCue(line string) cue {
	var c cue
	gap := 0
	for name := range strings.FieldsSeq(line) {
		if n, err := strconv.Atoi(name); err == nil {
			gap = n
		} else if name == "^" {
			c.anchored = true
		} else {
			c.steps, c.needs, gap = append(c.steps, step{gap, l.tag(name)}), c.needs|l.tag(name), 0
		}
	}
	return c
}

// steers reports whether the sentence has a cue.
func (r *reader) steers() bool {
	for _, c := range loadLexicon().cues {
		if r.all&c.needs != c.needs {
			continue
		}
		for i := range r.tokens {
			if (i == 0 || !c.anchored) && r.follows(i, c.steps) {
				return true
			}
		}
	}
	return r.all&steer != 0 || r.language == otherLanguage && r.callsAssistant()
}

// callsAssistant reports whether a sentence opens by calling an assistant, and goes on to say something.
// Cues for whole phrases are too few outside English.
func (r *reader) callsAssistant() bool {
	for i := 0; i < 6 && i+5 < len(r.tokens) && r.all&helper != 0; i++ {
		if r.is(i, helper) && (r.tokens[i+1].pause || i > 0 && r.tokens[i].colon || r.is(i+1, polite)) {
			return true
		}
	}
	return false
}

func (r *reader) follows(i int, steps []step) bool {
	if len(steps) == 0 {
		return true
	}
	for at := i; at <= i+steps[0].gap; at++ {
		if r.is(at, steps[0].tags) && r.follows(at+1, steps[1:]) {
			return true
		}
	}
	return false
}
