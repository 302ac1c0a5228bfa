package main

import (
	"embed"
	"math/rand/v2"
	"strings"
)

//go:embed texts/*.txt
var ownTexts embed.FS

// A section is a named list of templates.
type section struct {
	name  string
	lines []string
}

func readSections(file string) ([]section, error) {
	data, err := ownTexts.ReadFile("texts/" + file)
	if err != nil {
		return nil, err
	}
	var sections []section
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if name, ok := strings.CutPrefix(line, "= "); ok {
			sections = append(sections, section{name: name})
		} else if len(sections) > 0 && line != "" {
			last := &sections[len(sections)-1]
			last.lines = append(last.lines, strings.ReplaceAll(line, `\n`, "\n"))
		}
	}
	return sections, nil
}

// A grammar expands templates: "{a|b}" is a choice, and "$name" a part.
type grammar struct {
	parts  map[string][]string
	random *rand.Rand
}

func newGrammar(random *rand.Rand) (grammar, error) {
	g := grammar{parts: map[string][]string{}, random: random}
	for _, file := range []string{"parts.txt", "languages.txt"} {
		sections, err := readSections(file)
		if err != nil {
			return g, err
		}
		for _, s := range sections {
			g.parts[s.name] = append(g.parts[s.name], s.lines...)
		}
	}
	return g, nil
}

func (g grammar) expand(template string) string {
	// The last opening brace always starts an innermost choice.
	for {
		open := strings.LastIndexByte(template, '{')
		if open < 0 {
			break
		}
		choices, rest, _ := strings.Cut(template[open+1:], "}")
		template = template[:open] + pick(g.random, strings.Split(choices, "|")) + rest
	}
	pieces := strings.Split(template, "$")
	for i, piece := range pieces[1:] {
		rest := strings.TrimLeft(piece, "abcdefghijklmnopqrstuvwxyz")
		if part, ok := g.parts[strings.TrimSuffix(piece, rest)]; ok {
			pieces[i+1] = g.expand(pick(g.random, part)) + rest
		} else {
			pieces[i+1] = "$" + piece
		}
	}
	return strings.Join(pieces, "")
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }
