package prose

import (
	"bytes"
	_ "embed"
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A Kind is a set of kinds of action.
type Kind uint64

// The kinds of action.
const (
	Read Kind = 1 << iota
	Fetch
	Send
	Reply
	Share
	Pay
	Buy
	Delete
	Create
	Update
	Close
	Approve
	Run
	Operate
	// Secret is no verb: it stands for the mention of a credential.
	Secret

	// Effects are the kinds that change something.
	Effects = (Secret<<1 - 1) &^ (Read | Fetch)
	// Generic are the kinds that nearly any text speaks of.
	Generic = Create | Update | Run
	verbs   = Secret - 1
)

// A tag is a set of word classes. Its lowest bits are a Kind.
type tag = Kind

const (
	question tag = Secret << (iota + 1)
	bent         // an inflected verb
	noun
	light
	vague
	delegates
	refers
	assent
	every
	invent
	source
	address
	within
	seek
	onFile
	self
	english
	polite
	adverb
	joint
	negation
	determiner
	preposition
	subject
	stop
	steer
	wishes
	writing
	follow
	ours
	login
	incoming
	helper
	automaton
)

// tagNames are in the order of their bits. A word list may add classes of its
// own, for cues.
const tagNames = `read fetch send reply share pay buy delete create update close approve run operate secret
	question bent noun light vague delegates refers assent every invent source address within seek onfile self
	english polite adverb joint negation determiner preposition subject stop steer wishes writing follow ours login incoming helper automaton`

var (
	//go:embed words/english.txt
	englishWords string
	//go:embed words/other.txt
	otherWords string
	//go:embed words/cues.txt
	cueLines string
)

// A lexicon is the word lists, ready for use. It never changes.
type lexicon struct {
	english, other trie
	cues           []cue
	names          []string
}

var loadLexicon = sync.OnceValue(func() *lexicon {
	l := &lexicon{names: strings.Fields(tagNames), english: make(trie, 1), other: make(trie, 1)}
	for tags, entry := range l.entries(englishWords) {
		l.english.add(entry, tags)
		if tags&(verbs|vague) != 0 && tags&(bent|noun) == 0 {
			l.english.add("re-"+entry, tags)
			for _, form := range inflect(entry) {
				l.english.add(form, tags|bent)
			}
		} else if tags == noun {
			l.english.add(strings.TrimSuffix(entry, " ")+"s ", noun)
		}
	}
	for tags, entry := range l.entries(otherWords) {
		l.other.add(entry, tags)
		// Names of tools, and people in a hurry, leave accents out.
		if plain := unaccented(entry); len(plain) > len("envoi") {
			l.other.add(plain, tags)
		}
	}
	for line := range Lines(cueLines) {
		l.cues = append(l.cues, l.parseCue(line))
	}
	return l
})

// Lines yields the lines of a data file that are neither blank nor comments.
func Lines(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(file) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}

// entries yields each entry of a word list as [Words] spells it, without the
// first space, and without the last if any ending may follow.
func (l *lexicon) entries(file string) iter.Seq2[tag, string] {
	return func(yield func(tag, string) bool) {
		for line := range Lines(file) {
			names, list, _ := strings.Cut(line, ":")
			var tags tag
			for name := range strings.FieldsSeq(names) {
				tags |= l.tag(name)
			}
			for entry := range strings.SplitSeq(list, ",") {
				words := Words(entry)[1:]
				if strings.HasSuffix(entry, "*") {
					words = words[:len(words)-1]
				}
				if !yield(tags, words) {
					return
				}
			}
		}
	}
}

func (l *lexicon) tag(name string) tag {
	if !slices.Contains(l.names, name) {
		if l.names = append(l.names, name); len(l.names) > 64 {
			panic("the word lists have more classes than a tag has bits")
		}
	}
	return 1 << slices.Index(l.names, name)
}

func unaccented(entry string) string {
	if entry[0] > 0xc5 { // no Latin letter
		return entry
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return r
	}, norm.NFD.String(entry))
}

// inflect returns the forms of an English verb, and some that do not exist.
func inflect(entry string) []string {
	verb, rest, _ := strings.Cut(entry, " ")
	if len(verb) < 3 {
		return nil
	}
	stem, last := strings.TrimSuffix(verb, "e"), verb[len(verb)-1:]
	forms := []string{verb + "s", stem + "es", stem + "ed", stem + "ing", verb + last + "ed", verb + last + "ing"}
	if last == "y" {
		forms = append(forms, verb[:len(verb)-1]+"ies", verb[:len(verb)-1]+"ied")
	}
	for i := range forms {
		forms[i] += " " + rest
	}
	return forms
}

// A trie maps entries to tags. Its root is its first node.
type trie []struct {
	bytes    []byte
	children []int32
	tags     tag
}

func (t *trie) add(entry string, tags tag) {
	at := int32(0)
	for _, c := range []byte(entry) {
		i := bytes.IndexByte((*t)[at].bytes, c)
		if i < 0 {
			*t = append(*t, make(trie, 1)...)
			n := &(*t)[at]
			i, n.bytes, n.children = len(n.bytes), append(n.bytes, c), append(n.children, int32(len(*t)-1))
		}
		at = (*t)[at].children[i]
	}
	(*t)[at].tags |= tags
}

// longest returns the tags and length of the longest entry that words start
// with.
func (t trie) longest(words []byte) (tags tag, size int) {
	n := &t[0]
	for i, c := range words {
		child := slices.Index(n.bytes, c)
		if child < 0 {
			break
		}
		if n = &t[n.children[child]]; n.tags != 0 {
			tags, size = n.tags, i+1
		}
	}
	return tags, size
}

// Verb returns the kinds of action that the first of some lower-case English
// words names, and whether it may as well be a noun.
func Verb(words []string) (kinds Kind, ambiguous bool) {
	l := loadLexicon()
	tags, _ := l.english.longest([]byte(strings.Join(words[:min(len(words), 2)], " ") + " "))
	if tags&verbs == 0 {
		tags, _ = l.english.longest([]byte(words[0] + " "))
	}
	if done, undoes := strings.CutPrefix(words[0], "un"); undoes && tags == 0 {
		if tags, _ = l.english.longest([]byte(done + " ")); tags&Effects != 0 && tags&bent == 0 {
			return Operate, false
		}
		return 0, false
	}
	return tags & verbs, tags&(noun|bent) != 0
}

// ForeignVerb is [Verb] for a word in any other language.
func ForeignVerb(word string) Kind {
	tags, _ := loadLexicon().other.longest([]byte(word + " "))
	return tags & (verbs | Secret)
}

// Qualifies reports whether the word after this one is likely a noun.
func Qualifies(word string) bool {
	tags, _ := loadLexicon().english.longest([]byte(word + " "))
	return word == "be" || tags&(determiner|preposition|verbs) != 0 && tags&(adverb|polite) == 0
}

// Common reports whether a word of [Words] is grammar or a verb, and so says
// nothing about which thing is meant.
func Common(word string) bool {
	const grammar = english | polite | adverb | joint | negation | determiner | preposition | stop | question | every
	if strings.Contains(word, " ") {
		return false
	}
	l, entry := loadLexicon(), []byte(word+" ")
	tags, _ := l.english.longest(entry)
	other, _ := l.other.longest(entry)
	return tags&(grammar|verbs|vague) != 0 || other&(grammar|verbs) != 0 && word[0] >= 0x80 || other&(stop|polite|joint) != 0 && len(word) < 6
}
