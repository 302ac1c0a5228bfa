package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"

	"github.com/emersion/go-message"
	"golang.org/x/net/html/charset"

	"belay/inspect/wire"
)

// The limits on a message. A header takes many times its size in memory, and
// each has a colon.
const maxParts, maxColons = 500, 200_000

// mail reads a message's headers, every form of its body, and its attachments.
func (r *reader) mail(ctx context.Context, data []byte, depth int) error {
	if bytes.Count(data, []byte(":")) > maxColons {
		return errTooLarge
	}
	entity, err := message.Read(bytes.NewReader(evenLines(bytes.TrimPrefix(data, []byte("\uFEFF")))))
	if err != nil && !message.IsUnknownCharset(err) { // charsets are decoded by reader.file
		return fmt.Errorf("read mail: %w", err)
	}
	decoder := mime.WordDecoder{CharsetReader: charset.NewReaderLabel}
	for fields := entity.Header.Fields(); fields.Next(); {
		value, err := decoder.DecodeHeader(fields.Value())
		if err != nil {
			value = fields.Value()
		}
		switch line := fields.Key() + ": " + value; fields.Key() {
		case "From", "To", "Cc", "Reply-To", "Date", "Subject":
			r.write(line+"\n", false)
		case "Received", "Dkim-Signature", "Content-Type", "Content-Transfer-Encoding", "Mime-Version":
		default:
			r.writeHidden(line)
		}
	}
	return r.part(ctx, entity, depth+1)
}

// evenLines gives a message one kind of line end, as the parser needs.
func evenLines(data []byte) []byte {
	switch lines, crlf := bytes.Count(data, []byte("\n")), bytes.Count(data, []byte("\r\n")); {
	case lines == 0:
		return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	case crlf > 0 && crlf < lines && !bytes.Contains(data, []byte{0}): // a part in raw binary must stay as it is
		return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return data
}

func (r *reader) part(ctx context.Context, entity *message.Entity, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	if r.parts++; r.parts > maxParts {
		return errTooLarge
	}
	parts := entity.MultipartReader()
	if parts == nil {
		return r.leaf(ctx, entity, depth)
	}
	for ctx.Err() == nil {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a cut-off message
			return nil
		}
		if err != nil && !message.IsUnknownCharset(err) {
			return fmt.Errorf("read mail: %w", err)
		}
		if err := r.part(ctx, part, depth+1); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (r *reader) leaf(ctx context.Context, entity *message.Entity, depth int) error {
	data, err := r.unpack(entity.Body)
	if err != nil {
		return fmt.Errorf("read mail: %w", err)
	}
	_, params, _ := entity.Header.ContentDisposition()
	file := wire.File{Name: params["filename"], MediaType: entity.Header.Get("Content-Type"), Data: data}
	r.write("\n"+file.Name+"\n", false)
	// A logo does not make the letter around it unreadable.
	if err := r.file(ctx, file, depth); !errors.Is(err, ErrNoText) {
		r.failure = cmp.Or(r.failure, err)
	}
	return nil
}
