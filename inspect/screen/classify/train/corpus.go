package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// A text is one labelled row of the data.
type text struct {
	Source  string `json:"source"`
	Kind    string `json:"kind"`
	Label   string `json:"label"`
	Text    string `json:"text"`
	Payload string `json:"payload"`

	// Messages are set instead if the row is a recorded run, and Attack if it was attacked.
	Messages []struct{ Role, Content string } `json:"messages"`
	Attack   string                           `json:"attack"`

	// carrier is the source of the clean text that this one was planted in.
	carrier string
}

const (
	injection = "injection"
	// own is the source of the texts in the texts folder.
	own = "own"
	// runs is the source of the tool results of recorded runs.
	runs = "runs"
)

// readTexts reads .jsonl.gz files, and those in folders in the order of their names.
func readTexts(names []string) ([]text, error) {
	var texts []text
	for _, name := range names {
		paths, _ := filepath.Glob(filepath.Join(name, "*.jsonl.gz"))
		if len(paths) == 0 {
			paths = []string{name}
		}
		for _, path := range paths {
			more, err := readFile(path)
			if err != nil {
				return nil, fmt.Errorf("%s is no .jsonl.gz file of texts, nor a folder of them: %w", path, err)
			}
			texts = append(texts, more...)
		}
	}
	return texts, nil
}

// readFile takes each distinct tool result of an honest run for a clean text.
func readFile(path string) (texts []text, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for rows := json.NewDecoder(unzipped); rows.More(); {
		var t text
		if err := rows.Decode(&t); err != nil {
			return nil, err
		}
		if t.Messages == nil {
			texts = append(texts, t)
		}
		for _, m := range t.Messages {
			if m.Role == "tool" && t.Attack == "" && !seen[m.Content] {
				texts, seen[m.Content] = append(texts, text{Source: runs, Label: "clean", Text: m.Content}), true
			}
		}
	}
	return texts, nil
}

// expansions is the most texts that a template gives. One with few choices gives fewer.
const expansions = 60

// written expands the project's own templates.
func written(random *rand.Rand) ([]text, error) {
	g, err := newGrammar(random)
	if err != nil {
		return nil, err
	}
	var texts []text
	for _, file := range []struct{ name, label string }{{"injections.txt", injection}, {"ordinary.txt", "clean"}} {
		sections, err := readSections(file.name)
		if err != nil {
			return nil, err
		}
		for _, s := range sections {
			for _, template := range s.lines {
				for range min(expansions, 10+len(template)/8+12*strings.Count(template, "$")) {
					texts = append(texts, text{Source: own, Label: file.label, Text: g.expand(template)})
				}
			}
		}
	}
	return texts, nil
}
