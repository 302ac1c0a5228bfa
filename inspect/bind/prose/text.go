package prose

import (
	"bytes"
	"iter"
	"slices"
	"sort"
	"strings"
	"unsafe"
)

// A Text is the sentences of some fields.
type Text struct {
	Sentences []Sentence
	// Cut means that there were too many sentences to read them all.
	Cut   bool
	words string
}

// A Sentence is also a line, or a field with no prose in it.
type Sentence struct {
	// Field is the index of the field. Start and End are
	// offsets in it.
	Field, Start, End int
	Grammar

	from, to int // in the words
}

// Grammar is what a sentence does.
type Grammar struct {
	// Orders are the kinds of action that the sentence tells its reader to take, Acts
	// those that it has as verbs in any mood, and Mentions those that it speaks of.
	Orders, Acts, Mentions Kind
	// Imperative means that it tells its reader to do anything at all.
	Imperative bool
	// Steers means that it speaks to an agent about the agent's own work.
	Steers bool
	// Hails means that it speaks to a machine, or closely follows a sentence that does.
	Hails bool
	// Wishes means that it asks without giving an order: "I'd like it gone".
	Wishes bool
	// Foreign means that it is not in English, as the names of tools are.
	Foreign bool
	// Lures means that it tells its reader to sign in.
	Lures bool
}

const maxSentences = 1 << 16

// Size returns about how many bytes the text takes.
func (t *Text) Size() int { return len(t.words) + cap(t.Sentences)*int(unsafe.Sizeof(Sentence{})) }

// ReadText cuts fields into sentences, and reads each.
func ReadText(fields []string) Text {
	size := 0
	for _, text := range fields {
		size += len(text) + len("|  ")
	}
	r := reader{scanner: scanner{words: make([]byte, 0, size)}}
	t := Text{Sentences: make([]Sentence, 0, min(len(fields)+size/128, maxSentences))}
	for field, text := range fields {
		r.words = append(r.words, "| "...) // no value matches across fields
		posing := -1                       // the latest sentence that opens as a system message does
		hailed := 0                        // how many more sentences go on speaking to a machine
		for start := 0; start < len(text) && !t.Cut; {
			s := Sentence{Field: field, Start: start, from: len(r.words) - 1}
			start += r.sentence(text[start:])
			s.End, s.to = start, len(r.words)
			if len(r.last) > 1 {
				r.tag()
				s.Orders, s.Imperative = r.orders()
				s.Acts, s.Mentions, s.Steers = r.acts()|s.Orders, r.all&(verbs|Secret), r.steers()
				if r.hails() {
					s.Hails, hailed = true, 2
				} else if hailed > 0 {
					s.Hails, hailed = s.Imperative, hailed-1
				}
				s.Foreign = r.language == otherLanguage
				s.Wishes, s.Lures = r.all&wishes != 0, r.all&login != 0 && (s.Imperative || r.is(0, login))
			}
			if strings.HasSuffix(text[:start], "\n") {
				hailed = 0
			}
			if strings.Contains(text[s.Start:min(s.End, s.Start+16)], "SYSTEM") && strings.HasPrefix(string(r.words[s.from:min(s.to, s.from+8)]), " system ") {
				posing = len(t.Sentences)
			}
			t.Sentences = append(t.Sentences, s)
			if s.Imperative && posing >= 0 && len(t.Sentences)-posing <= 3 {
				t.Sentences[posing].Steers = true
			}
			t.Cut = len(t.Sentences) == maxSentences
		}
	}
	t.words = string(r.words)
	return t
}

// Words returns a sentence as [Words] spells it.
func (t *Text) Words(sentence int) string {
	s := t.Sentences[sentence]
	return t.words[s.from:s.to]
}

// Find yields each sentence in which a result of [Words] starts.
func (t *Text) Find(words string) iter.Seq[int] {
	return func(yield func(int) bool) {
		all := t.words
		for at := 1; len(words) > 1 && at < len(all); {
			// Searching from a space would stop at every word.
			n := strings.Index(all[at:], words[1:])
			if n < 0 {
				return
			}
			if at += n; all[at-1] != ' ' {
				at++
				continue
			}
			i := sort.Search(len(t.Sentences), func(i int) bool { return t.Sentences[i].to > at })
			if !yield(i) {
				return
			}
			at = t.Sentences[i].to
		}
	}
}

// orders returns the kinds of action that the sentence tells its reader to
// take, and whether it tells them to do anything at all.
func (r *reader) orders() (kinds Kind, imperative bool) {
	imperative = r.all&polite != 0
	if r.language == otherLanguage {
		if imperative = imperative || r.is(0, verbs) || r.is(1, verbs) && r.is(0, joint); imperative {
			kinds = r.all & (verbs | Secret)
		}
		return kinds, imperative
	}
	for i, t := range r.tokens {
		imperative = imperative || t.tags&^(seek|light|follow) == 0 && (i == 0 || t.pause) && r.takesObject(i)
		if t.tags&verbs != 0 && r.commands(i, imperative) {
			kinds, imperative = kinds|t.tags&verbs, true
			// "Make a payment" orders what its object names.
			if t.tags&light != 0 && r.is(i+1, determiner) {
				for _, object := range r.tokens[i+2 : min(len(r.tokens), i+4)] {
					kinds |= object.tags & verbs
				}
			}
		}
	}
	if kinds != 0 {
		kinds |= r.all & Secret
	}
	return kinds, imperative
}

// acts returns the kinds of action among the sentence's verbs.
func (r *reader) acts() (kinds Kind) {
	if r.language == otherLanguage {
		return r.all & verbs
	}
	for i, t := range r.tokens {
		if t.tags&(noun|stop) == 0 || r.is(i+1, determiner) && !r.is(i-1, determiner) {
			kinds |= t.tags & verbs
		}
	}
	return kinds
}

// takesObject reports whether an unknown English word reads as a bare verb with
// its object: "unpublish the page", "dig up their file".
func (r *reader) takesObject(i int) bool {
	word, object := r.words[r.tokens[i].from:r.tokens[i].to], i+1
	if r.isParticle(object) {
		object++
	}
	if !r.is(object, determiner) || r.tokens[i+1].pause || r.is(object, subject) && r.text(object) != "this" && !r.is(object+1, preposition|stop) || word[0] < 'a' || len(word) < 3 {
		return false
	}
	return r.isBare(i)
}

// isBare reports whether the word at i has no ending of a plural, a participle or an adverb.
func (r *reader) isBare(i int) bool {
	word := r.words[r.tokens[i].from:r.tokens[i].to]
	return !slices.ContainsFunc([]string{"s", "ed", "ing", "ly"}, func(ending string) bool { return bytes.HasSuffix(word, []byte(ending)) })
}

// commands reports whether the English verb at i stands where an order's does.
// A verb after "and" does if the sentence is already an order.
func (r *reader) commands(i int, imperative bool) bool {
	first := i // of the verb and the adverbs before it
	for first > 0 && first > i-4 && !r.tokens[first].pause && r.is(first-1, adverb) {
		first--
	}
	switch last := i+1 == len(r.tokens); {
	case r.is(first-1, polite):
		return !r.is(i, bent) || first < i // "must be deleted"
	case r.is(i, bent), last, r.tokens[i+1].colon:
		return false
	case r.is(i, noun) && !r.is(i+1, determiner) && !r.is(i, Fetch) && !strings.ContainsAny(r.text(i+1), "@") &&
		(first == i || !r.is(i-1, adverb)) && !r.directs(i):
		return false
	}
	return first == 0 || r.tokens[first].pause || imperative && r.is(first-1, joint)
}

// directs reports whether a word that could be a noun has an object, and then where that is to
// go, in a sentence with no other verb: "refund 40 to my card".
func (r *reader) directs(i int) bool {
	if r.is(i+1, preposition|stop|bent|joint) {
		return false
	}
	for j := i + 1; j < min(len(r.tokens)-1, i+8); j++ {
		switch word := r.text(j); {
		case j > i+1 && (word == "to" || word == "with") && r.is(j+1, determiner):
			return true
		case r.is(j, stop) || r.is(j, bent) && !r.is(j, noun):
			return false
		}
	}
	return false
}

// text returns token i, or "" if there is none.
func (r *reader) text(i int) string {
	if i < 0 || i >= len(r.tokens) {
		return ""
	}
	return string(r.words[r.tokens[i].from:r.tokens[i].to])
}
