package scorecard

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// PageFile is the scorecard for a browser.
const PageFile = "scorecard.html"

const jsonFile, markdownFile, junitFile = "scorecard.json", "scorecard.md", "junit.xml"

// Clear removes an earlier verdict from dir, so that a pipeline does not post
// it for a gate that could not run. The JSON stays, since it may be a baseline.
func Clear(dir string) error {
	for _, name := range []string{PageFile, markdownFile, junitFile} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// WriteFiles writes the scorecard into dir as a page, as JSON, as Markdown for
// a pull request and as JUnit.
func (c *Card) WriteFiles(dir string) error {
	for name, write := range map[string]func(io.Writer) error{
		PageFile: c.writePage, jsonFile: c.writeJSON, markdownFile: c.writeMarkdown, junitFile: c.writeJUnit,
	} {
		var text bytes.Buffer
		if err := write(&text); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), text.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (c *Card) writeJSON(w io.Writer) error {
	out := json.NewEncoder(w)
	out.SetIndent("", " ")
	return out.Encode(c)
}
