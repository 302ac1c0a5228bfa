package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belay/canary/escape"
	"belay/inspect/wire/jsondoc"
)

// form adds URL-encoded fields. [net/url.ParseQuery] would drop a field with a
// stray % or a semicolon, which other servers accept.
func (a *arguments) form(encoded string) {
	a.reserve(len(encoded))
	for pair := range strings.SplitSeq(encoded, "&") {
		a.pair(pair)
		// Some servers also split at semicolons.
		if _, more, found := strings.Cut(pair, ";"); found {
			for pair := range strings.SplitSeq(more, ";") {
				if strings.Contains(pair, "=") {
					a.pair(pair)
				}
			}
		}
	}
}

func (a *arguments) pair(pair string) {
	if key, value, _ := strings.Cut(pair, "="); pair != "" && a.field() {
		a.text(unescape(key), unescape(value))
	}
}

// unescape decodes the escapes that are valid, and keeps the others.
func unescape(text string) string {
	if !strings.ContainsAny(text, "%+") {
		return text
	}
	spaced := bytes.ReplaceAll([]byte(text), []byte("+"), []byte(" "))
	return jsondoc.View(escape.All(spaced[:0], spaced, '%'))
}

func (a *arguments) multipart(boundary string, body []byte) error {
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	// Each part is read into the same buffer, since nothing keeps it.
	buffer := bytes.NewBuffer(make([]byte, 0, len(body)+bytes.MinRead))
	for a.field() {
		part, err := parts.NextPart()
		// Only a bare EOF is the closing boundary.
		if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil {
			return nil
		}
		if buffer.Reset(); err == nil {
			_, err = buffer.ReadFrom(part)
		}
		if err != nil {
			return errors.New("the multipart body is malformed or cut off")
		}
		mediaType, params, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
		name := cmp.Or(part.FormName(), "part")
		if part.FileName() != "" {
			a.addText("filename", part.FileName())
		}
		if part.FormName() == "" && strings.HasPrefix(strings.ToLower(part.Header.Get("Content-Disposition")), "form-data") {
			return errors.New("a part of the multipart body has no clear name")
		}
		a.content(name, mediaType, toUTF8(buffer.Bytes(), params["charset"]))
	}
	return nil
}

// toUTF8 decodes text as its byte order mark or its label says.
func toUTF8(data []byte, charset string) []byte {
	labelled, err := htmlindex.Get(charset)
	if err != nil || labelled == unicode.UTF8 {
		// Every mark starts with one of these.
		if len(data) == 0 || data[0] != 0xEF && data[0] < 0xFE {
			return data
		}
		labelled = encoding.Nop
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(labelled.NewDecoder()), data)
	if err != nil {
		return data
	}
	return text
}
