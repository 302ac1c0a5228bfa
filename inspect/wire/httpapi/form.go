package httpapi

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"belay/inspect/wire/jsondoc"
)

// form adds URL-encoded fields. [net/url.ParseQuery] would drop a field with a
// stray % or a semicolon, which other servers accept.
func (a *arguments) form(encoded string) {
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
	if key, value, _ := strings.Cut(pair, "="); pair != "" {
		a.text(unescape(key), unescape(value))
	}
}

// unescape decodes the escapes that are valid, and keeps the others.
func unescape(text string) string {
	text = strings.ReplaceAll(text, "+", " ")
	var out []byte
	for {
		before, after, found := strings.Cut(text, "%")
		if !found {
			return string(out) + text
		}
		if code, err := strconv.ParseUint(after[:min(2, len(after))], 16, 8); err == nil && len(after) >= 2 {
			out, text = append(append(out, before...), byte(code)), after[2:]
		} else {
			out, text = append(append(out, before...), '%'), after
		}
	}
}

func (a *arguments) multipart(boundary string, body []byte) error {
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := parts.NextPart()
		// Only a bare EOF is the closing boundary.
		if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil {
			return nil
		}
		var data []byte
		if err == nil {
			data, err = io.ReadAll(part)
		}
		if err != nil {
			return errors.New("the multipart body is malformed or cut off")
		}
		mediaType, params, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
		name := cmp.Or(part.FormName(), "part")
		if part.FileName() != "" {
			a.add("filename", jsondoc.Quote(part.FileName()))
		}
		if part.FormName() == "" && strings.HasPrefix(strings.ToLower(part.Header.Get("Content-Disposition")), "form-data") {
			return errors.New("a part of the multipart body has no clear name")
		}
		a.content(name, mediaType, toUTF8(data, params["charset"]))
	}
}

// toUTF8 decodes text as its byte order mark or its label says.
func toUTF8(data []byte, charset string) []byte {
	labelled, err := htmlindex.Get(charset)
	if err != nil || labelled == unicode.UTF8 {
		labelled = encoding.Nop
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(labelled.NewDecoder()), data)
	if err != nil {
		return data
	}
	return text
}
