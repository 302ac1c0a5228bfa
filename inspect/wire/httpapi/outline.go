package httpapi

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"regexp"
	"strings"
	"unicode/utf8"
)

// ErrHasFields is returned for a body whose bulk a server could take recipients from.
var ErrHasFields = errors.New("the body's bulk is not opaque")

// An outline keeps so much of each file, and is so long in all.
const outlineOpening, maxOutline = 4 << 10, 1 << 20

// Outline returns a large body with each file in it cut down to its opening, for
// [Read]. The body may be one file, or a multipart form. It may be cut short.
func Outline(contentType string, body io.Reader) ([]byte, error) {
	mediaType, params, _ := mime.ParseMediaType(contentType)
	if mediaType == "application/x-www-form-urlencoded" {
		return outlineOfMislabelled(contentType, body)
	} else if mediaType != "multipart/form-data" {
		return openingOf(contentType, body)
	}
	var outline bytes.Buffer
	parts, kept := multipart.NewReader(body, params["boundary"]), multipart.NewWriter(&outline)
	if err := kept.SetBoundary(params["boundary"]); err != nil {
		return nil, err
	}
	for {
		part, err := parts.NextRawPart()
		if errors.Is(err, io.EOF) && outline.Len() > 0 {
			err = kept.Close()
			return outline.Bytes(), err
		} else if err != nil {
			return nil, err
		}
		content, _ := io.ReadAll(io.LimitReader(part, maxOutline+1)) // the next part's header shows a failure
		if len(content) > outlineOpening && part.FileName() != "" {
			if opening, err := openingOf(part.Header.Get("Content-Type"), bytes.NewReader(content)); err == nil {
				content = opening
			}
		}
		w, _ := kept.CreatePart(part.Header) // a buffer does not fail
		if _, _ = w.Write(content); outline.Len() > maxOutline {
			return nil, fmt.Errorf("%w: its fields are over the limit of %d bytes", ErrHasFields, maxOutline)
		}
	}
}

// addressField is where a server that believes the label would find a recipient.
var addressField = regexp.MustCompile(`^[\w.%\[\]-]+=[\w.+%-]+(@|%40)[\w-]+\.[a-zA-Z]{2}[\w.-]*`)

// outlineOfMislabelled returns the addresses in a file that is labelled a form,
// as curl labels everything.
func outlineOfMislabelled(contentType string, body io.Reader) (fields []byte, err error) {
	const longestField = 512
	text := bufio.NewReaderSize(body, 64<<10)
	opening, _ := text.Peek(outlineOpening)
	if _, err := openingOf(contentType, bytes.NewReader(opening)); err != nil || utf8.Valid(opening) && bytes.Contains(opening, []byte("&")) {
		return nil, ErrHasFields
	}
	for err == nil {
		if _, err = text.ReadSlice('&'); errors.Is(err, bufio.ErrBufferFull) {
			err = nil
		} else if next, _ := text.Peek(longestField); err == nil {
			if field := addressField.Find(next); field != nil {
				fields = append(append(fields, '&'), field...)
			}
		}
		if len(fields) > maxOutline {
			return nil, ErrHasFields
		}
	}
	return fields, nil
}

// openingOf returns the start of a file, unless its label or its bytes say that it has fields.
func openingOf(contentType string, file io.Reader) ([]byte, error) {
	opening, _ := io.ReadAll(io.LimitReader(file, outlineOpening)) // whoever reads on sees a failure
	label, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	// Without its zeros and marks, UTF-16 looks like what it spells.
	text := bytes.TrimLeft(bytes.ReplaceAll(opening, []byte{0}, nil), "\ufeff\xff\xfe")
	blank := len(bytes.TrimSpace(text)) == 0 && len(text) > 0
	if blank || opensJSON.Match(text) || opensXML.Match(text) || opensForm.Match(text) || isXML(strings.TrimSpace(label)) ||
		strings.Contains(label, "json") || strings.Contains(label, "graphql") || strings.Contains(label, "multipart/") || strings.Contains(label, "message/") {
		return nil, ErrHasFields
	}
	return opening, nil
}
