// Package document reads the text of attachments: PDF, DOCX, mail and plain
// text. Start at [Queue.Read].
package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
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

// A budget is what one attempt to read a file may take.
type budget struct {
	time time.Duration
	// bytes bounds the file, and again what is unpacked from it.
	bytes int
	// childMemory is what reading a PDF may take besides the file. It counts
	// against the same container as the proxy.
	childMemory int
}

// ErrTimeout means that reading took too long, which may be the machine's fault.
var ErrTimeout = fmt.Errorf("not read within %s", maxTime)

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

// A Queue bounds the memory of reading PDF, DOCX and mail files, which can take many
// times their size. Each first gets a short attempt, and waits for the one long attempt
// at a time only if that fails. So a slow file does not hold up the ordinary ones.
type Queue struct{ short, long chan struct{} }

// NewQueue returns an empty queue.
func NewQueue() Queue { return Queue{make(chan struct{}, 2), make(chan struct{}, 1)} }

// Read returns the text of a file, going by its content before its name. A
// damaged or oversized file is an error, which comes with what could be read.
func (q Queue) Read(file wire.File) (Text, error) {
	full := budget{maxTime, maxBytes, 64 << 20}
	if !isPDF(file) && !isZip(file) && !isMail(file) {
		return full.read(file, make(chan struct{}, 1))
	}
	text, err := budget{time.Second, maxBytes / 8, 24 << 20}.read(file, q.short)
	if err == nil || errors.Is(err, ErrNoText) {
		return text, err
	}
	return full.read(file, q.long)
}

func (b budget) read(file wire.File, slots chan struct{}) (Text, error) {
	if len(file.Data) > b.bytes {
		return Text{}, errTooLarge
	}
	slots <- struct{}{}
	defer func() { <-slots }()
	ctx, cancel := context.WithTimeout(context.Background(), b.time)
	defer cancel()
	r := reader{room: b.bytes, childMemory: b.childMemory}
	err := r.file(ctx, file, 0)
	if r.failure = cmp.Or(r.failure, err); r.failure != nil && ctx.Err() != nil {
		r.failure = ErrTimeout
	}
	return r.result()
}

// A reader gathers the text of one file.
type reader struct {
	body     strings.Builder
	hidden   []wire.Span
	inHidden bool // the last words were hidden
	room     int  // bytes that may still be unpacked
	full     bool // some text was dropped, as there is too much
	parts    int  // of mail, so far
	// failure is why a part could not be read. Reading went on after it.
	failure     error
	childMemory int
}

func isPDF(file wire.File) bool {
	// Viewers allow a little of anything before the header.
	return bytes.HasPrefix(file.Data, []byte("%PDF-")) || hasType(file, "application/pdf") ||
		strings.EqualFold(path.Ext(file.Name), ".pdf") && bytes.Contains(file.Data[:min(len(file.Data), 1024)], []byte("%PDF-"))
}

// IsDocument reports whether a file is known to be something else than a picture, a sound or a film.
func IsDocument(file wire.File) bool {
	if len(file.Data) > 0 && file.MediaType == "" {
		file.MediaType = http.DetectContentType(file.Data)
	}
	media := hasType(file, "image/") || hasType(file, "audio/") || hasType(file, "video/")
	return isPDF(file) || !media && file.MediaType+file.Name != "" || strings.Contains(strings.ToLower(file.URL), ".pdf")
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
	case hidden && r.inHidden:
		r.hidden[len(r.hidden)-1].End = r.body.Len()
	case hidden:
		r.hidden = append(r.hidden, wire.Span{Start: start, End: r.body.Len()})
	}
	r.inHidden = hidden
}

// writeHidden adds a hidden text that stands alone, such as a comment or a property.
func (r *reader) writeHidden(text string) {
	if text != "" {
		r.inHidden = false
		r.write("\n", false)
		r.write(text, true)
		r.write("\n", false)
		r.inHidden = false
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
