package decision

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Logs is a set of decision logs to read as one stream.
type Logs struct {
	// Paths are files, which may be gzipped, or state folders. "-" is standard input.
	Paths []string
	// Since leaves out the records before it.
	Since time.Time
	// Before, if set, is shown each of those.
	Before func(*Record)
	// Containing, if set, passes over the lines without it, unread.
	Containing string

	// Skipped counts the lines that were not records: other output, or torn.
	Skipped int
	// Older counts the records before Since.
	Older int
}

// A line longer than this is not a record of belay's.
const maxLine = 4 << 20

// Records yields each record in turn, and stops at the first error.
func (l *Logs) Records() iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		files, err := logFiles(l.Paths)
		lines := bufio.NewReaderSize(nil, maxLine)
		for i := 0; err == nil && i < len(files); i++ {
			if err = l.readFile(files[i], lines, yield); err != nil {
				err = fmt.Errorf("read %s: %w", files[i], err)
			}
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

var errStopped = errors.New("the reader stopped")

// logFiles puts each state folder's logs in its place: the rotated ones, the
// current one, and those of single runs.
func logFiles(paths []string) (files []string, _ error) {
	for _, path := range paths {
		if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		before := len(files)
		for _, folder := range []string{path, filepath.Join(path, "runs")} {
			entries, err := os.ReadDir(folder)
			if err != nil && !errors.Is(err, os.ErrNotExist) {
				return nil, err
			}
			for _, entry := range entries {
				if strings.HasSuffix(strings.TrimSuffix(entry.Name(), ".gz"), ".jsonl") {
					files = append(files, filepath.Join(folder, entry.Name()))
				}
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("there is no decision log (*.jsonl) in %s", path)
		}
	}
	return files, nil
}

func (l *Logs) readFile(path string, lines *bufio.Reader, yield func(*Record, error) bool) error {
	var source io.Reader = os.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return errors.Unwrap(err)
		}
		defer file.Close()
		if source = file; strings.HasSuffix(path, ".gz") {
			if source, err = gzip.NewReader(file); err != nil {
				return err
			}
		}
	}
	lines.Reset(lineFeeds{transform.NewReader(source, unicode.BOMOverride(transform.Nop))})
	var p parser
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			l.Skipped++
			for line = nil; errors.Is(err, bufio.ErrBufferFull); {
				_, err = lines.ReadSlice('\n')
			}
		}
		if err := l.take(&p, line, yield); err != nil {
			return err
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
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

func (l *Logs) take(p *parser, line []byte, yield func(*Record, error) bool) error {
	if len(bytes.TrimSpace(line)) == 0 || !bytes.Contains(line, []byte(l.Containing)) {
		return nil
	}
	r, torn := p.parse(line)
	if r == nil || torn {
		l.Skipped++
	}
	switch {
	case r == nil:
	case r.Format > Format:
		return fmt.Errorf("a record has format %d and this release reads %d: use a newer belay", r.Format, Format)
	case r.Time.Before(l.Since):
		if l.Older++; l.Before != nil {
			l.Before(r)
		}
	case !yield(r, nil):
		return errStopped
	}
	return nil
}

// A parser finds the record in a line as a collector left it: bare, after a
// timestamp or a pod's name, or inside the collector's own JSON.
type parser struct {
	buffer  bytes.Buffer
	decoder jsontext.Decoder
}

// parse returns nil if the line has no record. Torn means that the record
// follows the remains of one that a crash cut short.
func (p *parser) parse(line []byte) (_ *Record, torn bool) {
	opening := []byte(`{"format":`)
	if first := bytes.Index(line, opening); first >= 0 {
		if r := p.decode(line[first:]); r != nil {
			return r, false
		}
		return p.decode(line[bytes.LastIndex(line, opening):]), true
	}
	// A collector may sort the keys, or quote the whole line.
	start := bytes.IndexByte(line, '{')
	if start < 0 || !bytes.Contains(line, []byte("verdict")) {
		return nil, false
	}
	if r := p.decode(line[start:]); r != nil {
		return r, false
	}
	for _, key := range []string{"log", "message", "line", "textPayload", "jsonPayload"} {
		if r := p.decode([]byte(gjson.GetBytes(line[start:], key).String())); r != nil {
			return r, false
		}
	}
	return nil, false
}

func (p *parser) decode(text []byte) *Record {
	p.buffer.Reset()
	p.buffer.Write(text)
	p.decoder.Reset(&p.buffer, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var r Record
	if json.UnmarshalDecode(&p.decoder, &r) != nil || r.Format == 0 || r.Layer == "" || r.Verdict == "" {
		return nil
	}
	return &r
}

// IsCall reports whether the record is a decision that a policy made on a call.
func (r *Record) IsCall() bool {
	return r.Facts != nil && r.Layer != Review && (r.Verdict == Allow || r.Verdict == Hold || r.Verdict == Block)
}

// LeftOut says in a sentence what a reading of [Logs] passed over, if anything.
func LeftOut(older, skipped int) string {
	var parts []string
	if older > 0 {
		parts = append(parts, fmt.Sprintf("Records before the period, left out: %d.", older))
	}
	if skipped > 0 {
		parts = append(parts, fmt.Sprintf("Lines that were torn or not records, skipped: %d.", skipped))
	}
	return strings.Join(parts, " ")
}
