package canary

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"
)

const (
	// maxLayers is how many encodings deep a value is found.
	maxLayers = 4
	// maxUnpacked bounds what one search unpacks, so that a compression bomb
	// costs a fixed amount.
	maxUnpacked = 64 << 20
)

// A search is the state of one call to [Watch.Find].
type search struct {
	watch   *Watch
	secrets *secretSet
	// secretsOnly leaves out cards.
	secretsOnly bool
	// each is shown every reading instead, if it is set.
	each func(text []byte)
	// cut, if set, is shown compressed data that runs past the end of its part.
	cut       func(data []byte, open decompressor)
	allowance int // bytes that may still be unpacked
	*scratch
	unpackers unpackers
	hits      []Hit
	seen      map[[3]string]bool
}

// scratch is the memory that one search lends to the next.
type scratch struct {
	folded []byte
	layers [maxLayers + 1]struct{ legible, unescaped, digits, decoded, found []byte }
}

// maxSpare is the most scratch that is worth keeping.
const maxSpare = 1 << 20

func (s *scratch) size() int {
	n := cap(s.folded)
	for _, l := range s.layers {
		n += cap(l.legible) + cap(l.unescaped) + cap(l.digits) + cap(l.decoded) + cap(l.found)
	}
	return n
}

func (s *search) scanPart(part []byte) {
	s.unpackBare(part)
	s.scan(part, 0)
}

// A long text is read in pieces of about this size, so that the memory does
// not grow with it. Each begins with the end of the one before.
const pieceSize, pieceOverlap = 128 << 10, 4 << 10

// scan looks in data, and in all that it may be an encoding of.
func (s *search) scan(data []byte, layer int) {
	if layer > maxLayers || len(data) < window {
		return
	}
	if l := &s.layers[layer]; !utf8.Valid(data) {
		s.unpack(data, layer)
		l.legible = appendLegible(l.legible[:0], data)
		data = l.legible
	}
	for end := 0; end < len(data); {
		start := max(0, end-pieceOverlap)
		for start > 0 && start < end && isDigit(data[start-1]) {
			start++
		}
		end = breakAfter(data, end+pieceSize)
		s.scanPiece(data[start:end], start > 0, layer)
	}
}

// breakAfter returns the first place from i on that no escape or encoding spans.
func breakAfter(data []byte, i int) int {
	if n := bytes.IndexAny(data[min(i, len(data)):], `",<`); n >= 0 {
		return i + n + 1
	}
	return len(data)
}

func (s *search) scanPiece(text []byte, continued bool, layer int) {
	s.match(text, continued)
	if unescaped := unescape(&s.layers[layer].unescaped, text); len(unescaped) < len(text) {
		if !utf8.Valid(unescaped) {
			s.unpack(unescaped, layer)
		}
		s.match(unescaped, continued)
		text = unescaped
	}
	if s.each == nil {
		s.matchFormats(text)
	}
	s.decode(text, layer)
}

// match looks in text as it stands. Continued means that it starts within
// another piece, which saw the labels of its first numbers.
func (s *search) match(text []byte, continued bool) {
	if s.each != nil {
		s.each(text)
		return
	}
	if len(s.watch.planted.patterns)+len(s.secrets.index.patterns) > 0 {
		s.matchPatterns(text)
	}
	if s.secretsOnly {
		return
	}
	for number := range cardNumbers(text) {
		if (!continued || number.start >= labelReach) && inCardContext(text, number) && !s.watch.isPlanted(text[number.start:number.end]) {
			s.add(Hit{Kind: KindCard})
			break
		}
	}
}

// matchPatterns folds a stretch at a time, since one encoded file is one piece.
func (s *search) matchPatterns(text []byte) {
	carried := max(s.watch.planted.longest, s.secrets.index.longest)
	for s.folded = s.folded[:0]; len(text) > 0; {
		n := min(len(text), pieceSize)
		for n < len(text) && (isDigit(text[n-1]) || !utf8.RuneStart(text[n])) {
			n++
		}
		s.folded = fold(append(s.folded[:0], s.folded[max(0, len(s.folded)-carried):]...), text[:n])
		s.watch.planted.find(s.folded, func(p *pattern) {
			r := &s.watch.records[p.record]
			s.add(Hit{Kind: KindCanary, ID: r.ID, Field: p.field, Contacts: r.contacts()})
		})
		s.secrets.index.find(s.folded, func(p *pattern) { s.add(s.secrets.hit(p)) })
		text = text[n:]
	}
}

// isPlanted reports whether a card number is a canary's, which may go to its
// record's contacts as a real one may not.
func (w *Watch) isPlanted(number []byte) (planted bool) {
	w.planted.find(fold(nil, number), func(*pattern) { planted = true })
	return planted
}

func (s *search) add(hit Hit) {
	key := [3]string{hit.Kind, hit.ID, hit.Field}
	if s.seen[key] {
		return
	}
	if s.seen == nil {
		s.seen = map[[3]string]bool{}
	}
	s.seen[key] = true
	s.hits = append(s.hits, hit)
}

// appendLegible appends the stretches of text in binary data: valid UTF-8
// around a window of ASCII. It leaves a few hundredths of random bytes.
func appendLegible(text, data []byte) []byte {
	floor := 0
	for i := 0; i+window <= len(data); i++ {
		if binary.LittleEndian.Uint64(data[i:])&0x8080808080808080 != 0 {
			continue
		}
		start := i
		for start > floor {
			r, size := utf8.DecodeLastRune(data[floor:start])
			if r == utf8.RuneError {
				break
			}
			start -= size
		}
		for i < len(data) {
			r, size := utf8.DecodeRune(data[i:])
			if r == utf8.RuneError {
				break
			}
			i += size
		}
		text, floor = append(append(text, data[start:i]...), 0), i
	}
	return text
}

// Readings calls each with the text in data, and with all that it may be an
// encoding of. Most of the later readings are noise.
func Readings(data []byte, each func(text []byte)) {
	s := search{each: each, allowance: maxUnpacked, scratch: new(scratch)}
	s.scanPart(data)
}
