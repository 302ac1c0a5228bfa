package decision

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// textOf returns a saved log as UTF-8 with line feeds, unzipped if it starts as
// gzip does.
func textOf(file io.Reader) (*bufio.Reader, error) {
	raw := bufio.NewReader(file)
	file = raw
	if start, _ := raw.Peek(2); string(start) == "\x1f\x8b" {
		var err error
		if file, err = gzip.NewReader(raw); err != nil {
			return nil, err
		}
	}
	return bufio.NewReader(lineFeeds{transform.NewReader(file, unicode.BOMOverride(transform.Nop))}), nil
}

// lineFeeds ends a line at a carriage return too, which no record holds unescaped.
type lineFeeds struct{ io.Reader }

func (r lineFeeds) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for rest := p[:n]; ; {
		at := bytes.IndexByte(rest, '\r')
		if at < 0 {
			return n, err
		}
		rest[at], rest = '\n', rest[at+1:]
	}
}

// exportStart matches JSON that is not one record to a line: an array, an
// indented object, or CloudWatch's events.
var exportStart = regexp.MustCompile(`^\s*(?:(\{\s*"events"\s*:)|\[\s*\{|\{\s*\n)`)

// readExport streams such JSON, and gives take each entry as a line. It returns
// the text that is left: all of it, if it is no export.
func readExport(text *bufio.Reader, take func(line []byte) error) (io.Reader, error) {
	start, _ := text.Peek(64)
	match := exportStart.FindSubmatch(start)
	if match == nil {
		return text, nil
	}
	wrapped := match[1] != nil
	limited := &io.LimitedReader{R: text}
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	in := jsontext.NewDecoder(limited, lenient...)
	for {
		limited.N = maxLine
		object, envelope := in.PeekKind() == '{', wrapped && in.StackDepth() == 0
		if object && envelope && in.InputOffset() > 0 {
			return nil, errors.New("more JSON follows its list of events: give each export as a file of its own")
		}
		if !object || envelope {
			if _, err := in.ReadToken(); err != nil {
				break
			}
			continue
		}
		entry, err := in.ReadValue()
		if err != nil {
			break
		}
		entry = entry.Clone()
		_ = entry.Compact(lenient...) // it was read as valid
		if err := take(entry); err != nil {
			return nil, err
		}
	}
	return io.MultiReader(bytes.NewReader(in.UnreadBuffer()), text), nil //nolint:nilerr // what is not JSON is read as lines, and a failed read fails again
}
