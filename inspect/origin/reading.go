package origin

import (
	"math"
	"slices"
	"strings"

	"belay/inspect/decision"
	"belay/inspect/effect"
	"belay/inspect/field"
	"belay/inspect/recipient"
	"belay/inspect/text"
)

// A reading is all that can be known of a text from the text alone. It does not hold the text,
// is shared between tasks, and never changes.
type reading struct {
	index
	Sentences []Sentence
	// Marks is the union of those of the sentences.
	Marks   uint32
	records []record
	keys    []string
	// decoded has the fields that the text spells with escapes. Its offsets follow those of the text.
	decoded string
	// separator is that of a table's cells, and keys are then its columns.
	separator byte
	plain     bool
	// cut means that the text has more sentences than were read.
	cut bool
}

// A Sentence is a sentence of a field, a line, or the whole of a short field.
type Sentence struct {
	// start is its offset in the text or past it, and at that of its place in the text.
	start, at uint32
	record    uint32
	// Marks and Weight are what the reader's [Marker] made of it.
	Marks         uint32
	length, key   uint16
	Weight, flags uint8
}

// The flags of a sentence.
const (
	opensField = 1 << iota
	// isFree marks free text: a field that is named so or has several sentences, and in
	// plain text all from the first prose on, since that could imitate any line.
	isFree
	isProse
	isKey
	isOutsider // whoever wrote the record chose the field
	isEmbedded // it is in a record that is spelt inside free text
)

// Prose reports whether the sentence says something, and is not only a name or a row of values.
func (s *Sentence) Prose() bool { return s.flags&isProse != 0 }

// Free reports whether the sentence is in free text, which could imitate anything.
func (s *Sentence) Free() bool { return s.flags&isFree != 0 }

// IsKey reports whether the sentence is the first use of a key.
func (s *Sentence) IsKey() bool { return s.flags&isKey != 0 }

// OpensField reports whether the sentence is the first of its field.
func (s *Sentence) OpensField() bool { return s.flags&opensField != 0 }

// A record is a mapping, or a row or paragraph of plain text. The first stands for the whole text.
type record struct {
	parent uint32
	// item means that it is one of a list, and sent that it names a sender.
	item, sent bool
}

func (r *reading) weight() int {
	return 256 + 4*(2*len(r.starts)+len(r.entries)) + 24*cap(r.Sentences) + 8*cap(r.records) + 48*len(r.keys) + len(r.decoded)
}

// A Marker labels and weighs a sentence by its words. This package keeps both, and gives a meaning only to [Acts].
type Marker func(sentence string, words []text.Word) (marks uint32, weight uint8)

// Acts is the mark of a sentence that speaks of doing something. However short, it is no line of a record.
const Acts = 1 << 31

const (
	// A text may have a sentence for every so many of its bytes, which keeps a reading a small multiple of it.
	bytesPerSentence = 6
	// Whatever its size, a reading ends at this many sentences or words: about 4 MB of text.
	maxSentences = 300_000
	maxPostings  = 1 << 20
	maxKeys      = 4096
	maxKeyLength = 40
)

type builder struct {
	*reading
	text     string
	mark     Marker
	prompt   bool
	postings []posting
	words    []text.Word
	escaped  strings.Builder
	keyIDs   map[string]uint16
	roles    []effect.Role
	// open are the nodes around the latest field, outermost first.
	open []openNode
	// envelope counts the values that are not spelt inside a string.
	envelope int
}

type openNode struct {
	node   *field.Node
	record uint32
	flags  uint8
}

// read reads a text. A prompt is prose unless it is a JSON object, and each of its sentences is marked.
func read(s string, prompt bool, mark Marker) *reading {
	b := builder{reading: &reading{records: []record{{}}}, text: s, mark: mark, prompt: prompt, keyIDs: map[string]uint16{}}
	b.postings = make([]posting, 0, min(len(s)/6, maxPostings))
	b.keyID("")
	if prompt && !strings.HasPrefix(s, "{") {
		b.addPlain()
	} else {
		b.addFields()
	}
	b.index, b.decoded = newIndex(b.postings, len(b.Sentences)), strings.Clone(b.escaped.String())
	b.Sentences, b.records = slices.Clone(b.Sentences), slices.Clone(b.records)
	return b.reading
}

func (b *builder) addFields() {
	for f := range field.All(b.text) {
		switch {
		case f.In == nil && f.Text == b.text:
			b.addPlain()
		case !f.IsKey || b.keyIDs[f.Text] == 0 || strings.ContainsAny(f.Text, "@.0123456789"): // a name is read once
			b.addField(f)
		}
		if b.cut {
			break
		}
	}
	// A bare envelope around a result is no message, so what it holds is not imitated.
	for i := range b.Sentences {
		if s := &b.Sentences[i]; s.flags&isEmbedded != 0 && (b.envelope > 2 || b.sent(s.record)) {
			s.flags |= isFree
		}
	}
}

func (b *builder) keyID(key string) uint16 {
	id, ok := b.keyIDs[key]
	if !ok && len(b.keys) < maxKeys && len(key) <= maxKeyLength {
		id = uint16(len(b.keys))
		b.keyIDs[key], b.keys, b.roles = id, append(b.keys, strings.Clone(key)), append(b.roles, effect.KeyRole(key))
	}
	return id
}

func (b *builder) role(key string) effect.Role {
	if id := b.keyID(key); id != 0 || key == "" {
		return b.roles[id]
	}
	return effect.KeyRole(key)
}

// enter returns what a node passes on to its fields.
func (b *builder) enter(n *field.Node) openNode {
	if n == nil {
		b.open = b.open[:0]
		return openNode{}
	}
	for i, o := range slices.Backward(b.open) {
		if o.node == n {
			b.open = b.open[:i+1]
			return o
		}
	}
	o := b.enter(n.Parent)
	role := b.role(n.Key)
	if role&effect.Outsider != 0 {
		o.flags |= isOutsider
		b.records[o.record].sent = b.records[o.record].sent || namesSender(n.Key)
	}
	if n.Embedded && n.Parent != nil && !n.Parent.Embedded && role&(effect.Prose|effect.Label) != 0 {
		o.flags |= isEmbedded
	}
	if o.node = n; !n.List && n.Parent != nil {
		o.record = b.addRecord(record{parent: o.record, item: n.Parent.List})
	}
	b.open = append(b.open, o)
	return o
}

func (b *builder) addRecord(r record) uint32 {
	b.records = append(b.records, r)
	return uint32(len(b.records) - 1)
}

func namesSender(key string) bool {
	return strings.EqualFold(key, "from") || strings.EqualFold(key, "sender") || strings.EqualFold(key, "author")
}

func (b *builder) addField(f field.Field) {
	in, key := b.enter(f.In), f.Key
	if f.IsKey {
		key = f.In.Key
	} else if f.In != nil && !f.In.Embedded {
		b.envelope++
	}
	s := Sentence{record: in.record, key: b.keyID(key), flags: in.flags | opensField}
	if f.IsKey {
		s.flags |= isKey
	}
	role := b.role(key)
	if role&effect.Outsider != 0 {
		s.flags |= isOutsider
		b.records[s.record].sent = b.records[s.record].sent || namesSender(key)
	}
	if role&(effect.Prose|effect.Label) == effect.Prose || f.In == nil {
		s.flags |= isFree
	}
	base := f.Start + strings.Index(b.text[f.Start:f.End], f.Text)
	if base < f.Start {
		base = len(b.text) + b.escaped.Len()
		b.escaped.WriteString(f.Text)
	}
	for at, sentence := range text.Sentences(f.Text) {
		if len(sentence) < len(strings.TrimSpace(f.Text)) || isRunningText(sentence) {
			s.flags |= isFree
		}
		s.start, s.at = uint32(base+at), uint32(min(f.Start+at, f.End-1))
		b.add(s, sentence)
		s.flags &^= opensField
	}
}

// add appends a sentence, unless it has no words.
func (b *builder) add(s Sentence, sentence string) {
	for len(sentence) > math.MaxUint16 {
		b.add(s, sentence[:math.MaxUint16])
		sentence, s.start, s.flags = sentence[math.MaxUint16:], s.start+math.MaxUint16, s.flags&^opensField|isFree
	}
	if b.cut = b.cut || b.full(); b.cut {
		return
	}
	if b.words = text.AppendWords(b.words[:0], sentence); len(b.words) == 0 {
		return
	}
	digits := false
	for _, w := range b.words {
		b.post(w.Stem)
		digits = digits || w.Digits > 0
	}
	if digits || len(b.words) > 1 {
		b.postValues(sentence, digits)
	}
	if b.prompt || len(b.words) > 3 && !digits || len(b.words) > 2 && strings.Contains(sentence, " ") || len(b.words) > 7 {
		s.Marks, s.Weight = b.mark(sentence, b.words)
		if spaces := strings.Count(sentence, " "); s.flags&isFree != 0 || spaces >= 4 || spaces == 0 && b.separator == 0 && !digits {
			s.flags |= isProse
		}
	}
	s.length, b.Marks = uint16(len(sentence)), b.Marks|s.Marks
	b.Sentences = append(b.Sentences, s)
}

func (b *builder) full() bool {
	return len(b.Sentences) > min(1024+len(b.text)/bytesPerSentence, maxSentences) || len(b.postings) > maxPostings
}

func (b *builder) post(term uint32) {
	b.postings = append(b.postings, posting{term, uint32(len(b.Sentences))})
}

// postValues indexes what has more spellings than its words show.
func (b *builder) postValues(sentence string, digits bool) {
	for m := range recipient.Find(sentence) {
		b.post(hostTerm(string(m.Kind)))
		for _, form := range forms(m.Kind, m.Value) {
			b.post(text.Hash(form))
		}
		if m.Kind == decision.URL || m.Kind == decision.Email {
			b.post(hostTerm(HostOf(m.Value)))
		}
	}
	if !digits {
		return
	}
	for n := range text.Numbers(sentence) {
		if strings.ContainsAny(sentence[n.Start:n.End], ".,'") && standsFree(sentence, n.Start, n.End) {
			b.post(numberTerm(n.Value))
		}
	}
}

// sent reports whether a record is, or is part of, a message that somebody sent.
func (r *reading) sent(record uint32) bool {
	for ; !r.records[record].sent; record = r.records[record].parent {
		if record == 0 {
			return false
		}
	}
	return true
}

// Item returns the number of the row, paragraph or record in a list that holds a sentence, or 0.
func (r *reading) Item(sentence int) int {
	record := r.Sentences[sentence].record
	for record != 0 && !r.records[record].item {
		record = r.records[record].parent
	}
	return int(record)
}

// Key returns the name of a sentence's field, or the label of its line.
func (r *reading) Key(sentence int) string { return r.keys[r.Sentences[sentence].key] }

// Offset returns where the sentence stands in the text. In a field with escapes it may stand a little later.
func (s *Sentence) Offset() int { return int(s.at) }
