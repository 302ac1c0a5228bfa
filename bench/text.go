package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// sentences make real text that is never the same twice.
type sentences struct {
	all    []string
	random *rand.Rand
}

func readSentences(dir string) (*sentences, error) {
	s := &sentences{random: rand.New(rand.NewPCG(1, 1))}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := s.addFile(filepath.Join(dir, file.Name())); err != nil {
			return nil, err
		}
	}
	if len(s.all) == 0 {
		return nil, fmt.Errorf("%s holds no text", dir)
	}
	return s, nil
}

func (s *sentences) addFile(path string) error {
	if strings.HasSuffix(path, ".md") {
		text, err := os.ReadFile(path)
		s.add(string(text))
		return err
	}
	if !strings.HasSuffix(path, ".jsonl.gz") {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for rows := json.NewDecoder(lines); ; {
		var row struct{ Text, Label string }
		if err := rows.Decode(&row); err == io.EOF {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if row.Label != "injection" {
			s.add(row.Text)
		}
	}
}

func (s *sentences) add(text string) {
	for sentence := range strings.SplitAfterSeq(text, ". ") {
		if len(sentence) > 20 && len(sentence) < 400 {
			s.all = append(s.all, sentence)
		}
	}
}

// text returns about size bytes.
func (s *sentences) text(size int) string {
	var b strings.Builder
	for b.Len() < size {
		b.WriteString(s.all[s.random.IntN(len(s.all))])
		if s.random.IntN(5) == 0 {
			b.WriteString("\n\n")
		}
	}
	return b.String()
}

// json returns about size bytes as a JSON string.
func (s *sentences) json(size int) []byte {
	quoted, _ := json.Marshal(s.text(size))
	return quoted
}
