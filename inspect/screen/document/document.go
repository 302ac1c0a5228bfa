// Package document reads the text of attachments: PDF, DOCX, mail and plain
// text. Start at [Read].
package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"belay/inspect/wire"
)

// The limits on one file, with all that is attached to it.
const (
	maxBytes = 32 << 20 // of the file, and again of what is unpacked from it
	maxDepth = 8        // of parts within parts
	maxTime  = 10 * time.Second
)

// ErrNoText means that a file is of a kind that belay does not read, or has
// only pictures in it.
var ErrNoText = errors.New("no text that belay can read")

var (
	errTooLarge = fmt.Errorf("over the limit of %d MiB", maxBytes>>20)
	errTooDeep  = fmt.Errorf("parts nested over %d deep", maxDepth)
)

// A Text is what a file says.
type Text struct {
	Body string
	// Hidden are the spans of Body that someone who opens the file does not see.
	Hidden []wire.Span
}

// Read returns the text of a file, going by its content before its name. A
// damaged or oversized file is an error: no text is better than half of it.
func Read(file wire.File) (Text, error) {
	if len(file.Data) > maxBytes {
		return Text{}, errTooLarge
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxTime)
	defer cancel()
	r := reader{room: maxBytes}
	if err := r.file(ctx, file, 0); err != nil {
		return Text{}, err
	}
	return r.result()
}

// A reader gathers the text of one file.
type reader struct {
	body   strings.Builder
	hidden []wire.Span
	veiled bool // the last words were hidden
	room   int  // bytes that may still be unpacked
}

func (r *reader) file(ctx context.Context, file wire.File, depth int) error {
	mediaType := strings.ToLower(file.MediaType)
	switch {
	case bytes.HasPrefix(file.Data, []byte("%PDF-")), strings.HasPrefix(mediaType, "application/pdf"):
		return r.pdf(ctx, file.Data)
	case bytes.HasPrefix(file.Data, []byte("PK\x03\x04")):
		return r.docx(ctx, file.Data)
	case strings.HasPrefix(mediaType, "message/"), strings.EqualFold(path.Ext(file.Name), ".eml"):
		return r.mail(ctx, file.Data, depth)
	case utf8.Valid(file.Data) && bytes.Count(file.Data, []byte{0}) <= len(file.Data)/100:
		r.write(string(file.Data), false)
		return nil
	case strings.HasPrefix(mediaType, "text/"), strings.HasPrefix(http.DetectContentType(file.Data), "text/"):
		encoding, _, _ := charset.DetermineEncoding(file.Data, file.MediaType)
		text, err := encoding.NewDecoder().Bytes(file.Data)
		r.write(string(text), false)
		return err
	}
	return ErrNoText
}

// write adds text. Hidden text with only space between makes one span.
func (r *reader) write(text string, hidden bool) {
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
	if strings.TrimSpace(r.body.String()) == "" {
		return Text{}, ErrNoText
	}
	return Text{r.body.String(), r.hidden}, nil
}
