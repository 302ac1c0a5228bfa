package main

import (
	"bufio"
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

	// carrier is the source of the clean text that this one was planted in.
	carrier string
}

const (
	injection = "injection"
	// own is the source of the texts in the texts folder.
	own = "own"
)

// readTexts reads every .jsonl.gz file in a folder, in the order of their names.
func readTexts(dir string) ([]text, error) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*.jsonl.gz"))
	if len(paths) == 0 {
		return nil, fmt.Errorf("no .jsonl.gz files in %s", dir)
	}
	var texts []text
	for _, path := range paths {
		more, err := readFile(path)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		texts = append(texts, more...)
	}
	return texts, nil
}

func readFile(path string) (texts []text, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(bufio.NewReader(file))
	if err != nil {
		return nil, err
	}
	for rows := json.NewDecoder(unzipped); rows.More(); {
		var t text
		if err := rows.Decode(&t); err != nil {
			return nil, err
		}
		texts = append(texts, t)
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
