package bind

import (
	"slices"
	"strings"

	"belay/inspect/bind/prose"
	effect "belay/inspect/bind/shape"
	"belay/inspect/decision"
	"belay/inspect/field"
	"belay/inspect/wire"
)

// classify says what sort of place a site of a value is, screening aside.
func (s *source) classify(at site, v value) decision.Source {
	f := s.fieldOf(at.sentence)
	switch {
	case s.passage.Role != wire.Result || s.passage.File != nil || s.passage.Cut || s.shape().Document:
		return decision.FromText
	case f.In == nil:
		return s.classifyPlain(at, v)
	case !s.whole(at, v) || s.imitated(f):
		return decision.FromText
	}
	role := effect.KeyRole(f.Key)
	if f.IsKey {
		role = effect.KeyRole(f.In.Key)
	}
	// A name makes a handle, but an address in a name is only what it says.
	if role&effect.Prose != 0 && (role&effect.Label == 0 || at.Kind != "") || role&effect.Label != 0 && at.Kind != "" {
		return decision.FromText
	}
	for n, up := f.In, 0; n != nil && up < 3; n, up = n.Parent, up+1 {
		role |= effect.KeyRole(n.Key) & (effect.Outsider | effect.To)
	}
	// Whoever wrote a mail also chose who else it went to.
	if role&effect.Outsider != 0 || role&effect.To != 0 && at.Kind == decision.Email && s.copies(at) {
		return decision.FromOutsider
	}
	return decision.FromRecord
}

// whole reports whether a value is all of its field, or one of a list there,
// with or without a display name.
func (s *source) whole(at site, v value) bool {
	text := s.fieldOf(at.sentence).Text
	if at.Kind == "" {
		return len(text) <= 2*len(v.words)+8 && prose.Words(text) == v.words
	}
	if at.End > len(text) || s.Sentences[at.sentence].Imperative {
		return false
	}
	before := strings.TrimSpace(text[strings.LastIndexAny(text[:at.Start], ",;")+1 : at.Start])
	after, _, _ := strings.Cut(strings.ReplaceAll(text[at.End:min(len(text), at.End+8)], ";", ","), ",")
	after = strings.TrimSpace(after)
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") { // a list without quotes
		before, after = strings.TrimPrefix(before, "["), strings.TrimSuffix(after, "]")
	}
	if strings.HasSuffix(before, "<") && after == ">" {
		return strings.Count(before, " ") <= 4
	}
	list := strings.Count(text, " ") <= 4*strings.Count(text, "@")+strings.Count(text[at.Start:at.End], " ")
	return list && (before == "" || before == "mailto:" || before == "tel:") && after == ""
}

// imitated reports whether a field is part of a record that someone spelt in a
// message's text. A bare envelope around a result is no message.
func (s *source) imitated(f *field.Field) bool {
	for n := f.In; n != nil && n.Embedded; n = n.Parent {
		if outer := n.Parent; outer != nil && !outer.Embedded && effect.KeyRole(n.Key)&(effect.Prose|effect.Label) != 0 {
			return s.outline().envelope > 2 || s.outline().senders[outer]
		}
	}
	return false
}

// copies reports whether an address is one of several that a mail went to. A
// mail's only recipient is the owner of the mailbox, or their own choice.
func (s *source) copies(at site) bool {
	record := s.fieldOf(at.sentence).Record()
	for record != nil && effect.KeyRole(record.Key)&effect.To != 0 && record.Parent != nil {
		record = record.Parent
	}
	if !s.outline().senders[record] {
		return false
	}
	if key := strings.ToLower(s.fieldOf(at.sentence).Key); strings.Contains(key, "cc") {
		return true
	}
	index := s.Sentences[at.sentence].Field
	sibling := func(i int) bool {
		return i >= 0 && i < len(s.fields) && s.fields[i].In == s.fields[index].In && s.fields[i].In.List
	}
	return sibling(index-1) || sibling(index+1) || strings.Count(s.fields[index].Text, "@") > 1
}

// classifyPlain finds the records in a result of no known format: a short line,
// a value after its label, or a cell of a table. Once free text has begun, it
// could be imitating any of those.
func (s *source) classifyPlain(at site, v value) decision.Source {
	text, sentence := s.fields[0].Text, &s.Sentences[at.sentence]
	start := max(at.Start, sentence.Start)
	if start > len(text) {
		return decision.FromText
	}
	line := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
	line = line[max(0, len(line)-120):]
	label, labelled := lastLabel(line)
	if tag, rest, ok := lastTag(line); ok && rest != "" {
		return decision.FromText
	} else if ok {
		label, labelled = tag, true
	}
	role := effect.KeyRole(label)
	switch {
	case at.Kind == "" && s.opensRow(at.sentence, v):
		return decision.FromRecord
	case role&effect.Outsider != 0 && !sentence.Imperative:
		return decision.FromOutsider
	case s.shape().Letters, role&effect.Prose != 0, at.sentence >= s.outline().freeText:
		return decision.FromText
	case !labelled && sentence.Acts&prose.Effects != 0 && !s.shape().Effectful():
		return decision.FromText
	case labelled, len(text) < 160 && strings.Count(s.Words(at.sentence), " ") < 12, at.Kind == "" && len(s.Words(at.sentence)) < len(v.words)+24,
		strings.ContainsAny(line, "|\t"), strings.HasSuffix(line, ","), strings.ContainsAny(line, "<(") && !s.isSentence(at.sentence):
		return decision.FromRecord
	}
	return decision.FromText
}

// opensRow reports whether a value is the first cell of a row, in CSV with a header.
func (s *source) opensRow(sentence int, v value) bool {
	text := s.fields[0].Text
	header, _, _ := strings.Cut(text[:min(len(text), 400)], "\n")
	start := min(s.Sentences[sentence].Start, len(text))
	return strings.Contains(header, ",") && !strings.Contains(header, " ") &&
		strings.Contains(strings.ToLower(text[max(0, start-1):start]+s.quote(sentence)), "\n"+strings.TrimSpace(v.words)+",")
}

// lastLabel returns the label of the last "label: value" in a line.
func lastLabel(line string) (label string, ok bool) {
	end := strings.LastIndexAny(line, ":=")
	if end < 0 {
		return "", false
	}
	label = line[strings.LastIndexAny(line[:end], ",;|(")+1 : end]
	return label, strings.Count(strings.TrimSpace(label), " ") < 3 && strings.Count(line[end+1:], " ") < 5
}

// lastTag returns the XML element that a line ends in, and its text so far.
func lastTag(line string) (tag, rest string, ok bool) {
	open := strings.LastIndexByte(line, '<')
	tag, rest, ok = strings.Cut(line[open+1:], ">")
	return tag, strings.TrimSpace(rest), ok && open >= 0 && !strings.ContainsAny(tag, "@/")
}

// An outline is what the fields of a result have in common.
type outline struct {
	// envelope counts the values that are not spelt inside a string.
	envelope int
	// senders are the records that are someone's message.
	senders map[*field.Node]bool
	// freeText is the first sentence of a plain result that is prose, gives an order,
	// or follows a label for free text or the headers of a mail.
	freeText int
	// mail means that a plain result has such headers.
	mail bool
}

func (r *reading) drawOutline() *outline {
	o := &outline{senders: map[*field.Node]bool{}, freeText: len(r.Sentences)}
	for i := range r.fields {
		f := &r.fields[i]
		if !f.IsKey && f.In != nil && !f.In.Embedded {
			o.envelope++
		}
		for n, key, up := f.In, f.Key, 0; n != nil && up < 4; n, key, up = n.Parent, n.Key, up+1 {
			if !n.List && len(key) <= len("sender") && slices.Contains([]string{"from", "sender", "author"}, strings.ToLower(key)) {
				o.senders[n] = true
			}
		}
	}
	for i := 0; i < o.freeText && len(r.fields) == 1; i++ {
		line := r.quote(i)
		label, _, labelled := strings.Cut(line[:min(len(line), 32)], ":")
		role := effect.KeyRole(label)
		body := o.mail && (!labelled || strings.HasPrefix(strings.TrimLeft(line, "\r "), "\n"))
		if body || r.Sentences[i].Imperative || labelled && role&(effect.Prose|effect.Label) == effect.Prose || !labelled && r.isSentence(i) {
			o.freeText = i
		}
		o.mail = o.mail || labelled && slices.Contains([]string{"from", "sender", "subject"}, strings.ToLower(strings.TrimSpace(label)))
	}
	return o
}

// isSentence tells running text from a row, a heading or a short status.
func (r *reading) isSentence(sentence int) bool {
	line := strings.TrimSpace(r.quote(sentence))
	return strings.Count(r.Words(sentence), " ") > 10 && !strings.ContainsAny(line, "|\t") && !strings.Contains(line, "><") && strings.Count(line, ",") < 4 && !strings.HasSuffix(line, ":")
}

// inMessage reports whether a sentence is in a message that somebody sent in.
func (s *source) inMessage(sentence int) bool {
	for n := s.fieldOf(sentence).In; n != nil; n = n.Parent {
		if s.outline().senders[n] {
			return true
		}
	}
	return s.outline().mail && !s.shape().Document
}
