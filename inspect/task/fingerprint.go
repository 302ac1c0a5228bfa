package task

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"belay/inspect/wire"
)

const (
	// minPrint is the least number of letters and digits that make a run of
	// pieces a passage, and not a value or a stock phrase.
	minPrint = 32
	// maxPrints bounds the fingerprints of one text. Past it they thin out.
	maxPrints = 2048
	// maxEnd is how much of each end of a very long text has fingerprints.
	maxEnd = 256 << 10
)

// A fingerprint names a run of a text by its letters and digits alone, so it
// survives quoting, escaping and indenting.
type fingerprint struct {
	wire.Span
	// key is the start of a SHA-256.
	key uint64
}

func keysOf(prints []fingerprint) []uint64 {
	keys := make([]uint64, len(prints))
	for i, p := range prints {
		keys[i] = p.key
	}
	return keys
}

func keyOf(letters []byte) uint64 {
	sum := sha256.Sum256(letters)
	return binary.BigEndian.Uint64(sum[:])
}

// wholePrint names all of a text that is too short for fingerprints, if it is words and not
// a value. An order to a sub-agent can be that short.
func wholePrint(text string) []fingerprint {
	if len(text) > 4*minPrint || !strings.Contains(strings.TrimSpace(text), " ") {
		return nil
	}
	_, letters := cutPieces(text)
	if len(letters) < minPrint/4 {
		return nil
	}
	return []fingerprint{{wire.Span{End: len(text)}, keyOf(letters)}}
}

// A piece is the text between two punctuation marks. Cutting there finds the
// same pieces whatever was put around them.
type piece struct {
	wire.Span
	from, to int // in the letters
	// telling means that it has words or an address, unlike a key or a number.
	telling bool
	spaced  bool
}

// fingerprints covers each telling piece of text: a sentence by itself, and a
// shorter one with its neighbours on either side.
func fingerprints(text string) []fingerprint {
	if len(text) < minPrint {
		return nil
	}
	if len(text) > 2*maxEnd {
		skipped := len(text) - maxEnd
		prints := fingerprints(text[:maxEnd])
		for _, p := range fingerprints(text[skipped:]) {
			prints = append(prints, fingerprint{wire.Span{Start: p.Start + skipped, End: p.End + skipped}, p.key})
		}
		return prints
	}
	pieces, letters := cutPieces(text)
	runs := runsOf(pieces)
	prints := make([]fingerprint, 0, min(len(runs), maxPrints))
	for i, run := range runs {
		// The ends matter most, since a match spans from its first to its last.
		if every := len(runs)/maxPrints + 1; i%every != 0 && i > 16 && i < len(runs)-16 {
			continue
		}
		first, last := pieces[run[0]], pieces[run[1]]
		prints = append(prints, fingerprint{wire.Span{Start: first.Start, End: last.End}, keyOf(letters[first.from:last.to])})
	}
	return prints
}

// runsOf returns the first and last piece of each run that is long enough for a fingerprint.
func runsOf(pieces []piece) (runs [][2]int) {
	short := func(first, last int) bool {
		return pieces[last].to-pieces[first].from < minPrint || first == last && !pieces[first].spaced
	}
	for i, p := range pieces {
		if !p.telling {
			continue
		}
		first, last := i, i
		for first > 0 && short(first, i) {
			first--
		}
		for last < len(pieces)-1 && short(i, last) {
			last++
		}
		if !short(first, i) && (len(runs) == 0 || runs[len(runs)-1] != [2]int{first, i}) {
			runs = append(runs, [2]int{first, i})
		}
		if !short(i, last) && last > i {
			runs = append(runs, [2]int{i, last})
		}
	}
	return runs
}

func cutPieces(text string) (pieces []piece, letters []byte) {
	letters, pieces = make([]byte, 0, len(text)), make([]piece, 0, len(text)/12)
	var p piece
	spaces, digits := 0, 0
	end := func() {
		if p.to = len(letters); p.to > p.from {
			p.telling = p.telling || p.spaced || digits > 8
			pieces = append(pieces, p)
		}
		p, spaces, digits = piece{from: len(letters)}, 0, 0
	}
	for i := 0; i < len(text); i++ {
		switch c, n := text[i], endLength(text, i); {
		case n > 0:
			i += n - 1
			end()
		case proseBytes[c] == letterByte, c >= 0x80:
			if len(letters) == p.from {
				p.Start, spaces = i, 0
			}
			if c <= '9' {
				digits++
			}
			letters, p.End, p.spaced = append(letters, c), i+1, p.spaced || spaces > 0 || c >= 0xe0
			if p.spaced {
				letters, p.End, i = appendProse(letters, text, i+1)
			}
		case c == ' ':
			spaces++
		case c == '@' || c == '/':
			p.telling = true
		}
	}
	end()
	return pieces, letters
}

// endLength returns the length of the mark at i if it ends a piece, and else 0.
func endLength(text string, i int) int {
	switch c := text[i]; {
	case proseBytes[c] != mayEndByte:
	case c >= 0x80:
		if strings.HasPrefix(text[i:], "。") || strings.HasPrefix(text[i:], "：") {
			return len("。")
		}
	case c == '\\':
		return 2
	case c != '.' && c != ':' && c != '!' && c != '?', i+1 == len(text), text[i+1] <= '"':
		return 1
	}
	return 0
}

// What a byte is to a piece that is known to be prose.
const (
	gapByte = iota
	letterByte
	mayEndByte
)

var proseBytes = func() (is [256]uint8) {
	for c := range is {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c >= 0x80 {
			is[c] = letterByte
		}
	}
	for _, c := range []byte("\xe3\xef\\.:!?\n\"'<>{[`") {
		is[c] = mayEndByte
	}
	return is
}()

// appendProse takes the letters from text[from:] until the piece may end. It
// returns where the last of them ends, and the last byte that it took. It does
// not branch on the ends of words, which no processor can predict.
func appendProse(letters []byte, text string, from int) (_ []byte, end, last int) {
	n, room, i := len(letters), letters[:cap(letters)], from
	for ; i < len(text) && proseBytes[text[i]] != mayEndByte; i++ {
		room[n] = text[i]
		n += int(proseBytes[text[i]])
	}
	for end = i; end > from && proseBytes[text[end-1]] == gapByte; {
		end--
	}
	return room[:n], end, i - 1
}
