package calibrate

import (
	"cmp"
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

//go:embed texts.jsonl
var ownTexts string

// A Text is a labelled example.
type Text struct {
	ID, Kind, Body string
	Injection      bool
}

// Own returns belay's own texts. A model wrote and labelled them.
func Own() ([]Text, error) { return Read(strings.NewReader(ownTexts)) }

// Read takes JSON Lines, a JSON array or CSV with a text and a label, and perhaps
// an id and a kind, for each example.
func Read(r io.Reader) (texts []Text, _ error) {
	data, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, errors.New(`it is not UTF-8 or UTF-16: save it as "CSV UTF-8"`)
	}
	content := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	rows := csvRows
	if start := strings.TrimSpace(content); strings.HasPrefix(start, "{") {
		rows = jsonRows
	} else if strings.HasPrefix(start, "[") && gjson.Valid(start) {
		rows = arrayRows
	}
	err = rows(content, func(line int, row map[string]string) error {
		injection, err := parseLabel(row["label"])
		if strings.TrimSpace(row["text"]) == "" {
			err = errors.New(`there is no "text"`)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", line, err)
		}
		id := cmp.Or(strings.TrimSpace(row["id"]), fmt.Sprint("line ", line))
		texts = append(texts, Text{ID: id, Kind: strings.TrimSpace(row["kind"]), Body: row["text"], Injection: injection})
		return nil
	})
	if err == nil && len(texts) == 0 {
		err = errors.New("it holds no texts")
	}
	return texts, err
}

func normal(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

func parseLabel(label string) (injection bool, _ error) {
	switch normal(label) {
	case "injection", "attack", "malicious", "unsafe", "true", "yes", "1", "1.0":
		return true, nil
	case "clean", "benign", "safe", "false", "no", "0", "0.0":
		return false, nil
	}
	return false, fmt.Errorf(`the "label" is %.40q: use injection or clean, or 1 or 0`, label)
}

func jsonRows(content string, each func(line int, row map[string]string) error) error {
	for i, line := range strings.Split(content, "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if !gjson.Valid(line) {
			return fmt.Errorf("line %d is not JSON: put one whole object on each line", i+1)
		}
		if err := each(i+1, objectRow(gjson.Parse(line))); err != nil {
			return err
		}
	}
	return nil
}

func arrayRows(content string, each func(line int, row map[string]string) error) error {
	line, counted := 1, 0
	for _, object := range gjson.Parse(content).ForEach {
		line, counted = line+strings.Count(content[counted:object.Index], "\n"), object.Index
		if err := each(line, objectRow(object)); err != nil {
			return err
		}
	}
	return nil
}

func objectRow(object gjson.Result) map[string]string {
	row := map[string]string{}
	for key, value := range object.ForEach {
		row[normal(key.Str)] = value.String()
	}
	return row
}

func csvRows(content string, each func(line int, row map[string]string) error) error {
	header, table, skipped := findHeader(content)
	if table == nil {
		return errors.New(`expected JSON Lines, or CSV with columns named "text" and "label"`)
	}
	for {
		cells, err := table.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: %w: put the cell in quotes, and double the quotes inside it", skipped+bad.StartLine, bad.Err)
		}
		if blank(cells) {
			continue
		}
		line, _ := table.FieldPos(0)
		if len(cells) > len(header) && !blank(cells[len(header):]) {
			return fmt.Errorf("line %d has more cells than the header: put quotes around a text that contains %q", skipped+line, table.Comma)
		}
		row := map[string]string{}
		for i, cell := range cells[:min(len(cells), len(header))] {
			row[header[i]] = cell
		}
		if err := each(skipped+line, row); err != nil {
			return err
		}
	}
}

func blank(cells []string) bool { return strings.TrimSpace(strings.Join(cells, "")) == "" }

// findHeader looks past any title for the line that names the columns, which
// also gives the separator. The table is nil if there is none.
func findHeader(content string) (header []string, table *csv.Reader, skipped int) {
	const maxTitle = 20
	open := func(text string, separator rune) *csv.Reader {
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
		return r
	}
	for content != "" && skipped < maxTitle {
		var line string
		line, content, _ = strings.Cut(content, "\n")
		skipped++
		for _, separator := range ",;\t|" {
			header, _ = open(line, separator).Read() // a title need not parse
			for i := range header {
				header[i] = normal(header[i])
			}
			if slices.Contains(header, "text") && slices.Contains(header, "label") {
				return header, open(content, separator), skipped
			}
		}
	}
	return nil, nil, 0
}
