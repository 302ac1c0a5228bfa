// Package document reads the text of attachments: PDF, DOCX, mail and plain
// text. Start at [Read].
package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"belay/inspect/wire"
)

// The limits on one file, with all that is attached to it.
const (
	maxBytes = 32 << 20 // of the file, and again of what is unpacked from it
	maxText  = 8 << 20  // of the text in a PDF, DOCX or mail
	maxSpans = 100_000  // of hidden text
	maxDepth = 8        // of parts within parts
	maxTime  = 10 * time.Second
)

// ErrNoText means that a file is of a kind that belay does not read, or has
// only pictures in it.
var ErrNoText = errors.New("no text that belay can read")

var (
	errTooLarge = fmt.Errorf("over the limit of %d MiB, or of %d MiB of text", maxBytes>>20, maxText>>20)
	errTooDeep  = fmt.Errorf("parts nested over %d deep", maxDepth)
)

// A Text is what a file says.
type Text struct {
	Body string
	// Hidden are the spans of Body that someone who opens the file does not see.
	Hidden []wire.Span
}

// Read returns the text of a file, going by its content before its name. A
// damaged or oversized file is an error, which comes with what could be read.
func Read(file wire.File) (Text, error) {
	if len(file.Data) > maxBytes {
		return Text{}, errTooLarge
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxTime)
	defer cancel()
	r := reader{room: maxBytes}
	err := r.file(ctx, file, 0)
	r.failure = cmp.Or(r.failure, err)
	return r.result()
}

// A reader gathers the text of one file.
type reader struct {
	body   strings.Builder
	hidden []wire.Span
	veiled bool // the last words were hidden
	room   int  // bytes that may still be unpacked
	full   bool // some text was dropped, as there is too much
	parts  int  // of mail, so far
	// failure is why a part could not be read. Reading went on after it.
	failure error
}

// IsPacked reports whether reading a file may take much more memory than its size.
func IsPacked(file wire.File) bool { return isPDF(file) || isZip(file) || isMail(file) }

func isPDF(file wire.File) bool {
	// Viewers allow a little of anything before the header.
	return bytes.HasPrefix(file.Data, []byte("%PDF-")) || hasType(file, "application/pdf") ||
		strings.EqualFold(path.Ext(file.Name), ".pdf") && bytes.Contains(file.Data[:min(len(file.Data), 1024)], []byte("%PDF-"))
}

func isZip(file wire.File) bool { return bytes.HasPrefix(file.Data, []byte("PK\x03\x04")) }

func isMail(file wire.File) bool {
	return hasType(file, "message/") || strings.EqualFold(path.Ext(file.Name), ".eml")
}

func hasType(file wire.File, prefix string) bool {
	return strings.HasPrefix(strings.ToLower(file.MediaType), prefix)
}

func (r *reader) file(ctx context.Context, file wire.File, depth int) error {
	switch {
	case isPDF(file):
		return r.pdf(ctx, file.Data)
	case isZip(file):
		return r.docx(ctx, file.Data)
	case isMail(file):
		return r.mail(ctx, file.Data, depth)
	}
	return r.plain(file, depth)
}

// write adds text. Hidden text with only space between makes one span.
func (r *reader) write(text string, hidden bool) {
	if r.full = r.full || r.body.Len()+len(text) > maxText || len(r.hidden) > maxSpans; r.full {
		return
	}
	start := r.body.Len()
	r.body.WriteString(text)
	switch {
	case strings.TrimSpace(text) == "":
		return
	case hidden && r.veiled:
		r.hidden[len(r.hidden)-1].End = r.body.Len()
	case hidden:
		r.hidden = append(r.hidden, wire.Span{Start: start, End: r.body.Len()})
	}
	r.veiled = hidden
}

// aside adds a hidden text that stands alone, such as a comment or a property.
func (r *reader) aside(text string) {
	if text != "" {
		r.veiled = false
		r.write("\n", false)
		r.write(text, true)
		r.write("\n", false)
		r.veiled = false
	}
}

// unpack reads all of src, if there is room for it.
func (r *reader) unpack(src io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(src, int64(r.room)+1))
	if r.room -= len(data); r.room < 0 {
		return nil, errTooLarge
	}
	return data, err
}

func (r *reader) result() (Text, error) {
	text := Text{r.body.String(), r.hidden}
	switch {
	case r.full:
		return text, errTooLarge
	case r.failure == nil && strings.TrimSpace(text.Body) == "":
		return Text{}, ErrNoText
	}
	return text, r.failure
}
