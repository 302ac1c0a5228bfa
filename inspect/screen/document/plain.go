package document

import (
	"bytes"
	"io"
	"iter"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"

	"belay/inspect/wire"
)

// plain reads a text file. One that stands alone is its own text, so maxText
// does not apply.
func (r *reader) plain(file wire.File, depth int) error {
	isUTF8 := utf8.Valid(file.Data) && bytes.Count(file.Data, []byte{0}) <= len(file.Data)/100
	if !isUTF8 && !hasType(file, "text/") && !strings.HasPrefix(http.DetectContentType(file.Data), "text/") {
		return ErrNoText
	}
	if depth > 0 && r.body.Len()+len(file.Data) > maxText {
		return errTooLarge
	}
	r.inHidden = false
	if isUTF8 {
		r.body.Write(file.Data)
		return nil
	}
	encoding, name, declared := charset.DetermineEncoding(file.Data, file.MediaType)
	if declared || name != "windows-1252" {
		_, err := io.Copy(&r.body, encoding.NewDecoder().Reader(bytes.NewReader(file.Data)))
		return err
	}
	// One stray byte must not garble the UTF-8 around it, and so hide its tags.
	size := 0
	for c := range repairedRunes(file.Data) {
		size += utf8.RuneLen(c)
	}
	r.body.Grow(size)
	for c := range repairedRunes(file.Data) {
		r.body.WriteRune(c)
	}
	return nil
}

// repairedRunes reads UTF-8, and any byte that is not as Windows-1252.
func repairedRunes(data []byte) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		for rest := data; len(rest) > 0; {
			c, size := utf8.DecodeRune(rest)
			if size == 1 {
				c = charmap.Windows1252.DecodeByte(rest[0])
			}
			if rest = rest[size:]; !yield(c) {
				return
			}
		}
	}
}
