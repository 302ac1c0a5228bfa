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
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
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

// Records yields each record once, however many of the logs have it, and stops
// at the first error. It is an error if they hold only other text.
func (l *Logs) Records() iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		files, err := logFiles(l.Paths)
		r := reading{Logs: l, yield: yield, lines: bufio.NewReaderSize(nil, maxLine)}
		for i := 0; err == nil && i < len(files); i++ {
			if err = r.readFile(files[i]); err != nil {
				err = fmt.Errorf("read %s: %w", files[i], err)
			}
		}
		if err == nil && !r.found && l.Skipped > 0 && l.Containing == "" {
			err = fmt.Errorf("no line of %s is a decision record: give belay's own output, with one record on each line", strings.Join(l.Paths, ", "))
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

// A reading is one pass over the logs.
type reading struct {
	*Logs
	yield  func(*Record, error) bool
	lines  *bufio.Reader
	parser parser
	found  bool
	// seen has a hash of each record, in sorted buckets: a map would take three
	// times the memory.
	seen [1 << 14][]uint64
}

func (r *reading) readFile(path string) error {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return errors.Unwrap(err)
		}
		defer file.Close()
	}
	text, err := textOf(file)
	if err != nil {
		return err
	}
	rest, err := readExport(text, r.take)
	if err != nil {
		return err
	}
	r.lines.Reset(rest)
	for {
		line, err := r.lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			r.Skipped++
			for line = nil; errors.Is(err, bufio.ErrBufferFull); {
				_, err = r.lines.ReadSlice('\n')
			}
		}
		if err := r.take(line); err != nil {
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

func (r *reading) take(line []byte) error {
	for len(bytes.TrimSpace(line)) > 0 && bytes.Contains(line, []byte(r.Containing)) {
		record, torn, rest := r.parser.parse(line)
		if record == nil || torn {
			r.Skipped++
		}
		line, r.found = rest, r.found || record != nil
		switch {
		case record == nil:
		case record.Format > Format:
			return fmt.Errorf("a record has format %d and this release reads %d: use a newer belay", record.Format, Format)
		case r.repeats(record):
		case record.Time.Before(r.Since):
			if r.Older++; r.Before != nil {
				r.Before(record)
			}
		case !r.yield(record, nil):
			return errStopped
		}
	}
	return nil
}

// repeats notes a record, and reports whether it was read before.
func (r *reading) repeats(record *Record) bool {
	hash := xxhash.Sum64String(record.ID+string(record.Layer)+string(record.Outcome)) ^ uint64(record.Time.UnixNano())
	bucket := &r.seen[hash%uint64(len(r.seen))]
	at, seen := slices.BinarySearch(*bucket, hash)
	if !seen {
		*bucket = slices.Insert(*bucket, at, hash)
	}
	return seen && record.ID != ""
}

// IsCall reports whether the record is a decision that a policy made on a call.
func (r *Record) IsCall() bool {
	return r.Facts != nil && r.Layer != Review && r.Layer != Itself && (r.Outcome == Allow || r.Outcome == Hold || r.Outcome == Block)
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
