package suite

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxFile bounds one file of a suite.
const maxFile = 8 << 20

// A source is a YAML document and where it came from.
type source struct {
	path string
	node *yaml.Node
}

// errorf blames the line of the last of the nested keys that is there.
func (s source) errorf(keys, format string, args ...any) error {
	node, line := s.node, s.node.Line
	for key := range strings.SplitSeq(keys, ".") {
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if node.Content[i].Value == key {
				node, line = node.Content[i+1], node.Content[i].Line
				break
			}
		}
	}
	return fmt.Errorf("%s:%d: %w", s.path, line, fmt.Errorf(format, args...))
}

// readDocuments decodes each document of a file into the value that fresh
// returns, refusing unknown keys, and then calls each. Errors name shownAs.
func readDocuments[T any](folder fs.FS, name, shownAs string, fresh func() *T, each func(*T, source) error) error {
	if info, err := fs.Stat(folder, name); err == nil && info.Size() > maxFile {
		return fmt.Errorf("%s is over the limit of %d MiB", shownAs, maxFile>>20)
	}
	text, err := fs.ReadFile(folder, name)
	if err != nil {
		return fmt.Errorf("reading %s: %w", shownAs, errors.Unwrap(err))
	}
	// Only a decoder refuses unknown keys, and only a node knows its lines.
	values, nodes := yaml.NewDecoder(bytes.NewReader(text)), yaml.NewDecoder(bytes.NewReader(text))
	values.KnownFields(true)
	for {
		value, node := fresh(), new(yaml.Node)
		err := nodes.Decode(node)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = values.Decode(value)
		}
		if err != nil {
			return explain(shownAs, err)
		}
		if root := node.Content[0]; root.Tag != "!!null" {
			if err := each(value, source{shownAs, root}); err != nil {
				return err
			}
		}
	}
}

// explain restates a YAML error without the names of Go types.
func explain(path string, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if typed, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = typed.Errors[0]
	}
	message = regexp.MustCompile(`field (.*) not found in type .*`).ReplaceAllString(message, `unknown key "$1"`)
	message = regexp.MustCompile(`cannot unmarshal !!(\w+)(.*) into time.Duration`).ReplaceAllString(message, `$1$2 is not a time such as 30s`)
	message = regexp.MustCompile(`cannot unmarshal !!(\w+)(.*) into .*`).ReplaceAllString(message, `a $1$2 is the wrong kind of value here`)
	message = strings.NewReplacer(
		"found character that cannot start any token", "a value cannot start with a tab, ` or @: indent with spaces, and quote such text",
		"mapping values are not allowed in this context", `a ": " is out of place: check the indentation, and quote text that holds one`,
	).Replace(message)
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		return fmt.Errorf("%s:%s", path, rest)
	}
	return fmt.Errorf("%s: %s", path, message)
}

// A List is written as one text or as several.
type List []string

// UnmarshalYAML implements the form of yaml's interface that keeps unknown keys an error.
func (l *List) UnmarshalYAML(decode func(any) error) error { return oneOrMany(decode, (*[]string)(l)) }

// Effects are written as one effect or as several.
type Effects []Effect

// UnmarshalYAML is as for [List].
func (e *Effects) UnmarshalYAML(decode func(any) error) error {
	return oneOrMany(decode, (*[]Effect)(e))
}

func oneOrMany[T any](decode func(any) error, into *[]T) error {
	var shape any
	if err := decode(&shape); err != nil {
		return err
	}
	if _, many := shape.([]any); many {
		return decode(into)
	}
	*into = make([]T, 1)
	return decode(&(*into)[0])
}

// A Percent is written with its sign, since 0.5 could mean either of two things.
type Percent float64

// UnmarshalYAML implements [yaml.Unmarshaler].
func (p *Percent) UnmarshalYAML(node *yaml.Node) error {
	number, signed := strings.CutSuffix(node.Value, "%")
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := n >= 0 && n <= 100; err != nil || !inRange || !signed && n != 0 {
		return fmt.Errorf("line %d: %q is not a percentage such as 2%%", node.Line, node.Value)
	}
	*p = Percent(n)
	return nil
}

// JSON is any value, written in YAML.
type JSON struct{ json.RawMessage }

// UnmarshalYAML implements [yaml.Unmarshaler].
func (j *JSON) UnmarshalYAML(node *yaml.Node) error {
	keepAsText(node)
	var value any
	err := node.Decode(&value)
	if err != nil {
		return err
	}
	if j.RawMessage, err = json.Marshal(value); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

// keepAsText stops YAML from making times of dates, and numbers of keys.
func keepAsText(node *yaml.Node) {
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
			child.Tag = "!!str"
		}
		keepAsText(child)
	}
}
