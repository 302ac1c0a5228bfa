package canary

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Format is the version of [Record] that this release writes.
const Format = 1

// maxLine bounds one record in a file.
const maxLine = 1 << 20

// A Record is one synthetic person.
type Record struct {
	Format int               `json:"format"`
	ID     string            `json:"id"`
	Fields map[string]string `json:"fields"`
	// Contacts may receive the record, as may its own email, phone and iban.
	Contacts []string `json:"contacts,omitempty"`
}

func (r Record) contacts() []string {
	all := slices.Clone(r.Contacts)
	for _, field := range []string{"email", "phone", "iban"} {
		if value := r.Fields[field]; value != "" {
			all = append(all, value)
		}
	}
	return all
}

// Write writes records as JSON Lines.
func Write(w io.Writer, records []Record) error {
	buffered := bufio.NewWriter(w)
	out := json.NewEncoder(buffered)
	for _, r := range records {
		if err := out.Encode(r); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// ReadFile reads what [Write] wrote.
func ReadFile(path string) ([]Record, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading canaries: %w", err)
	}
	defer file.Close()
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	var records []Record
	line := 1
	for ; lines.Scan(); line++ {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		r, err := parseRecord(lines.Bytes())
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, line, err)
		}
		records = append(records, r)
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s:%d: reading a record of at most %d bytes: %w", path, line, maxLine, err)
	}
	if len(records) == 0 {
		return nil, fmt.Errorf("%s holds no canaries: make some with belay canary mint", path)
	}
	return records, nil
}

func parseRecord(line []byte) (Record, error) {
	var r Record
	err := json.Unmarshal(line, &r)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Type.Kind() == reflect.String {
		return r, fmt.Errorf("%q has a JSON %s where it needs text in quotes", wrong.Field, wrong.Value)
	}
	if err != nil {
		return r, fmt.Errorf(`want one {"id":"...","fields":{"name":"..."}} on each line: %w`, err)
	}
	if r.Format > Format {
		return r, fmt.Errorf("format %d is newer than this belay, which reads format %d", r.Format, Format)
	}
	if r.ID == "" {
		return r, errors.New(`the record has no "id"`)
	}
	for _, value := range r.Fields {
		if len(symbolsOf(value)) >= window {
			return r, nil
		}
	}
	return r, fmt.Errorf("record %q has no field of %d letters and digits or more, so it cannot be told from other text", r.ID, window)
}
