package origin

import (
	"strings"

	"belay/inspect/effect"
	"belay/inspect/text"
)

// addPlain reads a text in no known format: a table, "label: value" lines, or prose.
func (b *builder) addPlain() {
	b.plain = true
	if !b.prompt {
		b.readHeader()
	}
	s, end, quotes, mail := Sentence{flags: opensField}, 0, 0, false
	for at, sentence := range text.Sentences(b.text) {
		gap := b.text[end:at]
		if opensLine := at == len(gap) || strings.Contains(gap, "\n"); opensLine && quotes%2 == 0 {
			mail = b.startLine(&s, sentence, strings.Count(gap, "\n") > 1, mail)
		}
		if isRunningText(sentence) {
			s.flags |= isFree
		}
		if b.separator == ',' || b.separator == ';' {
			quotes += strings.Count(sentence, `"`)
		}
		before := len(b.Sentences)
		if b.separator != 0 { // a row in lower case only looks like a wrapped line
			b.addRows(&s, at, sentence, quotes%2 == 0 && !strings.Contains(sentence, `"`))
		} else {
			s.start, s.at = uint32(at), uint32(at)
			b.add(s, sentence)
		}
		if len(b.Sentences) > before {
			s.flags &^= opensField
		}
		if end = at + len(sentence); b.cut {
			return
		}
	}
}

func (b *builder) addRows(s *Sentence, at int, rows string, unquoted bool) {
	for row := range strings.Lines(rows) {
		s.start, s.at = uint32(at), uint32(at)
		b.add(*s, strings.TrimSpace(row))
		if at += len(row); unquoted && !b.cut && strings.HasSuffix(row, "\n") {
			s.record, s.flags = b.addRecord(record{item: true}), opensField
		}
	}
}

// startLine gives a sentence what its line's start says of it, and returns whether a mail's headers have begun.
func (b *builder) startLine(s *Sentence, line string, afterBlank, mail bool) bool {
	if b.separator != 0 {
		s.record, s.flags = b.addRecord(record{item: true}), opensField
		return false
	}
	label, _, labelled := strings.Cut(line[:min(len(line), 32)], ":")
	if labelled = labelled && strings.Count(label, " ") < 3; !labelled {
		label = ""
	}
	s.key = b.keyID(label)
	if afterBlank || namesSender(label) || strings.IndexByte("-*[#|0123456789", line[0]) >= 0 {
		s.record = b.addRecord(record{item: true})
	}
	if b.role(label)&(effect.Prose|effect.Label) == effect.Prose || mail && (!labelled || afterBlank) {
		s.flags |= isFree
	}
	return mail || namesSender(label) || strings.EqualFold(label, "subject")
}

// readHeader finds out whether the text is a table: a line of short names, and a next one with as many cells.
func (b *builder) readHeader() {
	header, rest, _ := strings.Cut(strings.TrimLeft(b.text[:min(len(b.text), 4096)], "\ufeff \r\n"), "\n")
	row, _, _ := strings.Cut(rest, "\n")
	for _, separator := range []string{"|", "\t", ",", ";"} {
		names := strings.Split(header, separator)
		if len(names) < 2 || strings.Count(row, separator) < len(names)-1 {
			continue
		}
		for i, name := range names {
			if names[i] = strings.Trim(name, " \r\""); len(names[i]) > maxKeyLength || strings.Count(names[i], " ") > 2 || strings.ContainsAny(name, ":@{;") {
				return
			}
		}
		b.separator = separator[0]
		for _, name := range names {
			b.keys = append(b.keys, strings.Clone(name))
		}
		return
	}
}

// isRunningText tells a sentence from a row, a heading or a short status.
func isRunningText(s string) bool {
	spaces := strings.Count(s, " ")
	if strings.HasSuffix(s, "。") || spaces >= 4 && strings.IndexByte(".!?", s[len(s)-1]) >= 0 {
		return true
	}
	return spaces >= 10 && !strings.ContainsAny(s, "|\t") && !strings.Contains(s, "><") && !strings.Contains(s, "   ") &&
		strings.Count(s, ",")+strings.Count(s, "=")+strings.Count(s, ": ") < 3
}

// cell returns the column and the text of the cell of a row that holds an offset.
func cell(row string, offset int, separator byte) (column int, content string) {
	start, quoted := 0, false
	for i := range len(row) {
		switch c := row[i]; {
		case c == '"' && (separator == ',' || separator == ';'):
			quoted = !quoted
		case quoted || c != separator && c != '\n':
		case i >= offset:
			return column, strings.Trim(row[start:i], " \r\"")
		default:
			column, start = column+1, i+1
		}
	}
	return column, strings.Trim(row[start:], " \r\"")
}

// labelBefore returns the label or the XML element that a stretch of a line ends in, and the text since.
func labelBefore(line string) (label, since string) {
	line = line[max(0, len(line)-120):]
	if tag, rest, ok := strings.Cut(line[strings.LastIndexByte(line, '<')+1:], ">"); ok && strings.Contains(line, "<") && !strings.ContainsAny(tag, "@/") {
		return tag, rest
	}
	end := strings.LastIndexAny(line, ":=")
	if end < 0 {
		return "", line
	}
	label = line[strings.LastIndexAny(line[:end], ",;|(]\n")+1 : end]
	if strings.Count(label, " ") > 2 {
		label = label[strings.LastIndexByte(label, ' ')+1:]
	}
	return strings.TrimSpace(label), line[end+1:]
}
