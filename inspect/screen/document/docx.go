package document

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"belay/inspect/screen/reveal"
)

const (
	// maxXMLDepth is far beyond what nested tables need.
	maxXMLDepth = 500
	// maxXMLToken bounds a tag or a run of text, which the decoder holds whole.
	maxXMLToken = 1 << 20
	// maxEntries bounds the files in an archive, which are all listed at once.
	maxEntries = 10_000
)

// docx reads a Word file: its body, headers, footers and notes as shown, and
// its comments and properties as hidden.
func (r *reader) docx(ctx context.Context, data []byte) error {
	if bytes.Count(data, []byte("PK\x01\x02")) > maxEntries { // the mark of an entry in the directory
		return errTooLarge
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return fmt.Errorf("read DOCX: %w", err)
	}
	var styles, body, others []*zip.File
	for _, f := range archive.File {
		switch dir, name := path.Split(f.Name); {
		case f.Name == "word/styles.xml":
			styles = append(styles, f)
		case dir == "word/" && strings.HasPrefix(name, "document"):
			body = append(body, f)
		case (dir == "word/" || dir == "docProps/") && path.Ext(name) == ".xml":
			others = append(others, f)
		}
	}
	if len(body) == 0 {
		return ErrNoText
	}
	w := wordReader{reader: r, hiddenStyles: map[string]bool{}}
	for _, f := range slices.Concat(styles, body, others) {
		if err := w.read(ctx, f); err != nil {
			return fmt.Errorf("read %s in DOCX: %w", path.Base(f.Name), err)
		}
	}
	return nil
}

// A wordReader follows the elements of WordprocessingML.
type wordReader struct {
	*reader
	hiddenStyles map[string]bool
	open         []string // the names of the open elements
	style        string   // the style being defined
	// These say what hides the text that is being read.
	hiddenPart, hiddenParagraph, hiddenRun bool
}

func (w *wordReader) read(ctx context.Context, f *zip.File) error {
	packed, err := f.Open()
	if err != nil {
		return err
	}
	defer packed.Close()
	xmlText := &io.LimitedReader{R: packed}
	w.write("\n", false)
	w.hiddenPart, w.style = strings.HasPrefix(f.Name, "word/comments"), ""
	for decoder := xml.NewDecoder(xmlText); ctx.Err() == nil; {
		xmlText.N = maxXMLToken
		token, err := decoder.RawToken() // Token would keep every namespace
		if w.room -= int(maxXMLToken - xmlText.N); w.room < 0 || xmlText.N == 0 || w.full {
			return errTooLarge
		} else if errors.Is(err, io.EOF) && len(w.open) == 0 {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if w.open = append(w.open, token.Name.Local); len(w.open) > maxXMLDepth {
				return fmt.Errorf("elements nested over %d deep", maxXMLDepth)
			}
			w.start(token)
		case xml.EndElement:
			if len(w.open) == 0 || w.open[len(w.open)-1] != token.Name.Local {
				return errors.New("an element is closed that is not open")
			}
			if w.open = w.open[:len(w.open)-1]; token.Name.Local == "p" {
				w.write("\n", false)
			}
		case xml.CharData:
			if len(w.open) > 0 {
				w.text(string(token))
			}
		}
	}
	return ctx.Err()
}

func (w *wordReader) start(e xml.StartElement) {
	value := attribute(e, "val")
	switch e.Name.Local {
	case "p":
		w.hiddenParagraph = false
	case "r":
		w.hiddenRun = false
	case "tab":
		w.write(" ", false)
	case "br", "cr":
		w.write("\n", false)
	case "docPr": // a picture's description
		w.writeHidden(attribute(e, "descr"))
	case "style":
		w.style = attribute(e, "styleId")
	case "pStyle":
		w.hiddenParagraph = w.hiddenStyles[value]
	case "rStyle", "basedOn":
		w.hideIf(w.hiddenStyles[value])
	case "vanish", "specVanish":
		w.hideIf(value != "0" && value != "false" && value != "off")
	case "color":
		w.hideIf(reveal.IsBlank("#" + strings.ToLower(value)))
	case "sz":
		halfPoints, err := strconv.ParseFloat(value, 64)
		w.hideIf(err == nil && halfPoints < 2*minPoints)
	}
}

func (w *wordReader) hideIf(hides bool) {
	if hides && w.style != "" {
		w.hiddenStyles[w.style] = true
		w.full = w.full || len(w.hiddenStyles) > maxSpans
	} else if hides {
		w.hiddenRun = true
	}
}

func (w *wordReader) text(text string) {
	switch w.open[len(w.open)-1] {
	case "t":
		w.write(text, w.hiddenPart || w.hiddenParagraph || w.hiddenRun)
	case "delText":
		w.write(text, true)
	case "instrText", "title", "subject", "description", "keywords", "lpwstr":
		w.writeHidden(text)
	}
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
