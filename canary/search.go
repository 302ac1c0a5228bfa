package canary

import (
	"encoding/binary"
	"unicode/utf8"
)

const (
	// maxLayers is how many encodings deep a value is found.
	maxLayers = 4
	// maxDerived bounds what one search unpacks, so that a compression bomb
	// costs a fixed amount.
	maxDerived = 64 << 20
)

// A search is the state of one call to [Watch.Find].
type search struct {
	watch *Watch
	keys  *index
	// each is shown every reading instead, if it is set.
	each      func(text []byte)
	allowance int // bytes that may still be unpacked
	folded    []byte
	unpackers unpackers
	hits      []Hit
	seen      map[[3]string]bool
}

// scan looks in data, and in all that it may be an encoding of.
func (s *search) scan(data []byte, layer int) {
	if layer > maxLayers || len(data) < window {
		return
	}
	if !utf8.Valid(data) {
		s.unpack(data, layer)
		data = appendLegible(nil, data)
	}
	s.match(data)
	if plain, changed := Unescape(data); changed {
		if !utf8.Valid(plain) {
			s.unpack(plain, layer)
		}
		s.match(plain)
		data = plain
	}
	s.decode(data, layer)
}

// match looks in text as it stands.
func (s *search) match(text []byte) {
	if s.each != nil {
		s.each(text)
		return
	}
	if len(s.watch.planted.patterns)+len(s.keys.patterns) > 0 {
		s.folded = fold(s.folded, text)
		s.watch.planted.find(s.folded, func(p *pattern) {
			r := &s.watch.records[p.record]
			s.add(Hit{Kind: KindCanary, ID: r.ID, Field: p.field, Contacts: r.contacts()})
		})
		s.keys.find(s.folded, func(*pattern) { s.add(Hit{Kind: KindKey}) })
	}
	for number := range cardNumbers(text) {
		if inCardContext(text, number) && !s.watch.isPlanted(text[number.start:number.end]) {
			s.add(Hit{Kind: KindCard})
			break
		}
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
	s := search{each: each, allowance: maxDerived}
	s.unpackBare(data)
	s.scan(data, 0)
}
