package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A node is a piece of a policy document. Its errors name the file and line.
type node struct {
	*yaml.Node
	source string
}

// A reader takes in the value of one key.
type reader func(node) error

// located is an error that already says where it is.
type located struct{ error }

var yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// documents calls read on each YAML document in text that is not empty.
func documents(source string, text []byte, read reader) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return syntaxError(source, text, err)
		}
		if err := read(node{source: source}.child(document.Content[0])); err != nil {
			return err
		}
	}
}

func syntaxError(source string, text []byte, err error) error {
	cause, line := err.Error(), "1"
	if prefix := yamlError.FindStringSubmatch(cause); prefix != nil {
		if cause = cause[len(prefix[0]):]; prefix[1] != "" {
			line = prefix[1]
		}
	}
	if strings.Contains(cause, "alphabetic or numeric") || strings.Contains(cause, "cannot start any token") {
		cause += ": indent with spaces, and put quotes around a value that starts with * or @"
	}
	if before, _, found := bytes.Cut(text, []byte("\u00a0")); found {
		cause += fmt.Sprintf(" (line %d has a no-break space, which YAML does not take for a space)", 1+bytes.Count(before, []byte("\n")))
	}
	return fmt.Errorf("%s:%s: %s", source, line, cause)
}

func (n node) child(c *yaml.Node) node {
	if c.Alias != nil {
		c = c.Alias
	}
	return node{c, n.source}
}

func (n node) at() string { return fmt.Sprintf("%s:%d", n.source, n.Line) }

func (n node) errorf(format string, args ...any) error {
	return located{fmt.Errorf("%s: %s", n.at(), fmt.Sprintf(format, args...))}
}

// locate puts the node's place on an error that has none.
func (n node) locate(err error) error {
	if _, ok := errors.AsType[located](err); ok || err == nil {
		return err
	}
	return n.errorf("%v", err)
}

func (n node) empty() bool { return n.Tag == "!!null" }

// pairs visits a mapping in order.
func (n node) pairs(visit func(key string, value node) error) error {
	if n.Kind != yaml.MappingNode && !n.empty() {
		return n.errorf("expected lines of the form \"key: value\"")
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key := n.child(pair[0])
		name, err := key.text()
		if err != nil {
			return err
		}
		if seen[strings.ToLower(name)] {
			return key.errorf("%q is given twice", name)
		}
		seen[strings.ToLower(name)] = true
		if err := key.locate(visit(name, n.child(pair[1]))); err != nil {
			return err
		}
	}
	return nil
}

// keys reads a mapping whose keys are fixed.
func (n node) keys(readers map[string]reader) error {
	return n.pairs(func(key string, value node) error {
		read, ok := readers[strings.ToLower(key)]
		if !ok {
			return unknown("key", key, slices.Sorted(maps.Keys(readers)))
		}
		return read(value)
	})
}

// items visits a list. One value stands for a list of one.
func (n node) items(visit reader) error {
	if n.empty() {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return n.locate(visit(n))
	}
	for _, c := range n.Content {
		if err := n.child(c).locate(visit(n.child(c))); err != nil {
			return err
		}
	}
	return nil
}

// text returns a scalar as it was written, so that 007 keeps its zeros.
func (n node) text() (string, error) {
	if n.Kind != yaml.ScalarNode {
		return "", n.errorf("expected a single value")
	}
	if n.empty() || strings.TrimSpace(n.Value) == "" {
		return "", n.errorf("the value is empty: put quotes around one that starts with #")
	}
	return n.Value, nil
}

// one reads a scalar.
func one(use func(string) error) reader {
	return func(n node) error {
		text, err := n.text()
		if err != nil {
			return err
		}
		return n.locate(use(text))
	}
}

// each reads a list of scalars.
func each(use func(string) error) reader {
	return func(n node) error { return n.items(one(use)) }
}

// into reads a scalar into a variable.
func into(variable *string) reader {
	return one(func(text string) error {
		*variable = text
		return nil
	})
}

// choose returns the choice that text names, in any case.
func choose[T ~string](what, text string, choices ...T) (T, error) {
	if choice := T(strings.ToLower(strings.TrimSpace(text))); slices.Contains(choices, choice) {
		return choice, nil
	}
	return "", unknown(what, text, choices)
}

func unknown[T ~string](what, text string, choices []T) error {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return fmt.Errorf("unknown %s %q: choose from %s", what, text, strings.Join(names, ", "))
}
