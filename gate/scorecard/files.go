package scorecard

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
)

// PageFile is the scorecard for a browser.
const PageFile = "scorecard.html"

const jsonFile = "scorecard.json"

// WriteFiles writes the scorecard into dir as a page, as JSON, as Markdown for
// a pull request and as JUnit.
func (c *Card) WriteFiles(dir string) error {
	for name, write := range map[string]func(io.Writer) error{
		PageFile: c.writePage, jsonFile: c.writeJSON, "scorecard.md": c.writeMarkdown, "junit.xml": c.writeJUnit,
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
