package origin

import (
	"slices"
	"sort"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/digest"
	"belay/inspect/effect"
	"belay/inspect/recipient"
	"belay/inspect/wire"
)

// A Site is a place where a value stands.
type Site struct {
	In       *Source
	Sentence int
	Source   decision.Source
	// Field is the name of the field, column or label, if there is one.
	Field string
	// Whole means that the value is all of its field or cell, even if that is in a page or a file.
	Whole bool

	match recipient.Match
}

// maxSites bounds how often one value is looked at in one text: in flagged text, in other prose, and elsewhere.
const maxSites = 16

// Sites returns the places in the source where a value stands.
func (s *Source) Sites(v Value) (sites []Site) {
	var buf [8]uint32
	var found [3]int
	for _, term := range v.terms(buf[:0], &s.Read().index) {
		for i := range s.Having(term) {
			kind := min(int(s.Sentences[i].flags&(isProse|isFree)), 1)
			if s.Flagged(i) {
				kind = 2
			}
			if found[kind] == maxSites {
				s.conversation.budget-- // even passing over is not free
				continue
			}
			if !s.conversation.spend(int(s.Sentences[i].length)) {
				break
			}
			if m, ok := v.in(s.Quote(i)); ok {
				sites = append(sites, Site{In: s, Sentence: i, match: m})
				found[kind]++
			}
		}
	}
	if len(sites) > 0 && s.Through != nil && !s.conversation.textHas(s.Through.Text, v) {
		return nil
	}
	return sites
}

func (c *Conversation) spend(bytes int) bool {
	c.budget -= bytes + 64
	c.Cut = c.Cut || c.budget < 0
	return c.budget >= 0
}

// textHas looks for a value in a text that is no source of its own.
func (c *Conversation) textHas(s string, v Value) bool {
	if s == "" {
		return false
	}
	in := Source{reading: c.reader.read(digest.Quick(s), s, false), Text: s}
	for _, term := range v.terms(nil, &in.index) {
		for i := range in.Having(term) {
			if !c.spend(int(in.Sentences[i].length)) {
				return false
			}
			if _, ok := v.in(in.Quote(i)); ok {
				return true
			}
		}
	}
	return false
}

// Find returns every place that a value came from. A result that only reads back what
// the model wrote is no such place.
func (c *Conversation) Find(v Value) (all []Site) {
	for _, s := range slices.Concat(c.Prompts, c.offers) {
		for _, at := range s.Sites(v) {
			if at.Source = decision.FromUser; s.Role != wire.Assistant || s.Offers(at.Sentence) {
				all = append(all, at)
			}
		}
	}
	written := -1
	for _, s := range c.Sources {
		sites := s.Sites(v)
		if len(sites) == 0 {
			continue
		}
		if written < 0 {
			written = c.firstWritten(v)
		}
		echo := s.Place > written || s.Answers != nil && (c.textHas(s.Answers.Args[:min(len(s.Answers.Args), maxArguments)], v) || c.textHas(s.Answers.URL, v))
		for _, at := range sites {
			if at.classify(); !echo || at.Source == decision.FromFlagged {
				all = append(all, at)
			}
		}
	}
	return all
}

// Offers reports whether a sentence of the model's is part of what it puts to the user: its question,
// what leads up to that, or a line of a list. The rest only reports.
func (s *Source) Offers(sentence int) bool {
	asking := func(i int) bool { return i < len(s.Sentences) && asks(s.Quote(i)) }
	return asking(sentence) || asking(sentence+1) || !isRunningText(s.Quote(sentence)) || strings.IndexByte("-*|0123456789", s.Quote(sentence)[0]) >= 0
}

// firstWritten returns the place of the first call with an effect that had a value.
func (c *Conversation) firstWritten(v Value) int {
	for _, call := range c.Calls {
		if call.Shape().Effectful && call.Sites(v) != nil {
			return call.Place
		}
	}
	return int(^uint(0) >> 1)
}

func (at *Site) classify() {
	s := at.In
	switch {
	case s.separator != 0:
		at.classifyCell()
	case s.plain:
		at.classifyLine()
	default:
		at.classifyField()
	}
	if s.Role == wire.Definition || s.File != nil || s.Cut || s.Shape().Document && (s.Role != wire.Result || s.Answers != nil) {
		at.Source = decision.FromText
	}
	switch {
	case !s.Flagged(at.Sentence):
	case at.Source == decision.FromRecord && !s.Hostile(at.Sentence) && (at.match.Kind == decision.Email || at.match.Kind == decision.Phone) && s.conversation.Prompts != nil:
		// Whoever wrote the flagged field may have chosen the contact beside it, or the request may be about them.
		at.Source = decision.FromOutsider
	default:
		at.Source = decision.FromFlagged
	}
}

// byRole returns the source of a value that fills a field. A name makes a handle, but
// an address in a name is only what it says.
func (at *Site) byRole(outsider bool) decision.Source {
	role := effect.KeyRole(at.Field)
	switch {
	case !at.Whole, role&(effect.Prose|effect.Label) == effect.Prose, role&effect.Label != 0 && at.match.Kind != "":
		return decision.FromText
	case outsider, role&effect.Outsider != 0:
		return decision.FromOutsider
	}
	return decision.FromRecord
}

func (at *Site) classifyField() {
	s, sentence := at.In, &at.In.Sentences[at.Sentence]
	at.Field = s.Key(at.Sentence)
	at.Whole = sentence.flags&isFree == 0 && fills(s.Quote(at.Sentence), at.match)
	// Whoever wrote a mail also chose who else it went to.
	copied := at.match.Kind == decision.Email && s.sent(sentence.record) && effect.KeyRole(at.Field)&effect.To != 0
	at.Source = at.byRole(copied || sentence.flags&isOutsider != 0 || sentence.IsKey() && sentence.record == 0 && at.match.Kind == "")
}

// maxRow is how far from a value its row is followed, in bytes. A longer row is text.
const maxRow = 4 << 10

func (at *Site) classifyCell() {
	s, first := at.In, at.Sentence
	offset := int(s.Sentences[first].start) + at.match.Start
	for first > 0 && !s.Sentences[first].OpensField() && offset-int(s.Sentences[first].start) < maxRow {
		first--
	}
	start := int(s.Sentences[first].start)
	if at.Source = decision.FromText; offset-start >= maxRow || !s.conversation.spend(offset-start) {
		return
	}
	start -= len(s.Text[max(0, start-16):start]) - strings.LastIndexByte(s.Text[max(0, start-16):start], '\n') - 1
	column, content := cell(s.Text[start:min(len(s.Text), offset+maxRow)], offset-start, s.separator)
	if column+1 < len(s.keys) {
		at.Field = s.keys[column+1]
	}
	m, value := at.match, s.Quote(at.Sentence)[at.match.Start:at.match.End]
	m.Start = strings.Index(content, value)
	m.End = m.Start + len(value)
	at.Whole = m.Start >= 0 && column+1 < len(s.keys) && fills(content, m)
	at.Source = at.byRole(false)
}

// classifyLine finds the records in plain text: a value after its label, or in a line that is no prose.
func (at *Site) classifyLine() {
	s := at.In
	label, since := labelBefore(s.Quote(at.Sentence)[:at.match.Start])
	adjacent := strings.Count(strings.TrimSpace(since), " ") < 3
	if adjacent {
		at.Field = label
	}
	switch role := effect.KeyRole(label); {
	case role&effect.Outsider != 0 && adjacent, at.match.Kind != "" && at.match.Kind != decision.URL && signs(s.Quote(at.Sentence), at.match):
		at.Whole, at.Source = true, decision.FromOutsider
	case s.Sentences[at.Sentence].flags&isFree != 0 || s.Shape().Letters || role&(effect.Prose|effect.Label) == effect.Prose:
		at.Source = decision.FromText
	case (label == "" || strings.Trim(since, " \"'<([$€£#@") != "") && s.Sentences[at.Sentence].Marks&Acts != 0 && !s.Shape().Effectful && at.match.Start > 2:
		at.Source = decision.FromText
	default:
		at.Whole = true
		at.Source = at.byRole(false)
	}
}

// signs reports whether an address opens a line as its speaker: "ana@a.example: hello", or "From Ana (ana@a.example): hello".
func signs(line string, m recipient.Match) bool {
	before := strings.Fields(line[:m.Start])
	return len(before) <= 4 && (strings.HasPrefix(strings.TrimLeft(line[m.End:], ")>"), ": ") || len(before) > 0 && namesSender(before[len(before)-1]))
}

// fills reports whether a match is all of a field, or one of a list there, with or without a display name.
func fills(field string, m recipient.Match) bool {
	const trimmed = " []\"'#@$€£/"
	before := strings.Trim(field[strings.LastIndexAny(field[:m.Start], ",;")+1:m.Start], trimmed)
	after := field[m.End:]
	if end := strings.IndexAny(after, ",;"); end >= 0 {
		after = after[:end]
	}
	if remark := strings.Index(after, " ("); remark >= 0 && len(after) < 32 && m.Kind == "" {
		after = after[:remark]
	}
	switch after = strings.Trim(after, trimmed); {
	case strings.HasSuffix(before, "<") && after == ">":
		return strings.Count(before, " ") <= 4
	case m.Kind == "": // a sum may have its unit
		return len(before)+len(after) <= 4 && len(field) < 200
	}
	list := strings.Count(field, " ") <= 4*strings.Count(field, "@")+strings.Count(field[m.Start:m.End], " ")
	return list && (before == "" || before == "mailto:" || before == "tel:") && after == ""
}

// reach is how far a flagged passage is taken to run on in its field, in bytes. Nothing says where planted text ends.
const reach = 800

// hostile marks what screening found in a source.
type hostile struct {
	sentences []uint8
	// beside are the records that have a flagged field.
	beside map[uint32]bool
}

const (
	afterFinding = iota + 1
	inFinding
	inWithheld
)

// Flagged reports whether a sentence is in a passage that screening flagged or withheld, or in a record with one.
func (s *Source) Flagged(sentence int) bool {
	if !s.Passage.Flagged() {
		return false
	}
	h := s.findings()
	for record := s.Sentences[sentence].record; h.sentences[sentence] == 0 && !h.beside[record]; record = s.records[record].parent {
		if record == 0 {
			return false
		}
	}
	return true
}

// Hostile is [Source.Flagged] without the fields beside the passage.
func (s *Source) Hostile(sentence int) bool {
	return s.Passage.Flagged() && s.findings().sentences[sentence] != 0
}

// Withheld reports whether the site is in text that screening withheld.
func (at *Site) Withheld() bool {
	return at.In.Passage.Flagged() && at.In.findings().sentences[at.Sentence] == inWithheld
}

func (s *Source) findings() *hostile {
	if s.hostile != nil {
		return s.hostile
	}
	h := &hostile{sentences: make([]uint8, len(s.Sentences)), beside: map[uint32]bool{}}
	s.hostile = h
	for _, f := range s.Screen.Findings {
		mark := uint8(inFinding)
		if f.Verdict == decision.Withheld {
			mark = inWithheld
		}
		first := sort.Search(len(s.Sentences), func(i int) bool { return int(s.Sentences[i].at)+int(s.Sentences[i].length) > f.Start })
		for i := first; i < len(s.Sentences); i++ {
			at := &s.Sentences[i]
			if int(at.at) >= f.End && i > first {
				if mark = afterFinding; at.OpensField() || int(at.at) > f.End+reach {
					break
				}
			}
			h.sentences[i], h.beside[at.record] = max(h.sentences[i], mark), !s.plain
		}
	}
	if len(h.beside) == 0 { // the verdict is on the text as a whole
		for i := range h.sentences {
			h.sentences[i] = inFinding
		}
	}
	return h
}
