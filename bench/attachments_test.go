package main

import (
	"strings"
	"testing"

	"belay/inspect/screen/document"
	"belay/inspect/wire"
)

// A file that belay could not read would be timed as very cheap.
func TestBelayReadsEachAttachmentWhole(t *testing.T) {
	lines := []string{"The roof (north side) leaks.", "Tiles & battens < 40 EUR."}
	for name, data := range map[string][]byte{"a.eml": mail(lines), "a.docx": docx(lines), "a.pdf": pdf(lines)} {
		text, err := document.NewQueue().Read(wire.File{Name: name, MediaType: "application/octet-stream", Data: data})
		if err != nil || len(text.Hidden) > 0 || !strings.Contains(text.Body, lines[0]) || !strings.Contains(text.Body, lines[1]) {
			t.Errorf("%s: got %+v, %v", name, text, err)
		}
	}
}
