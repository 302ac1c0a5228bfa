package document

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/ledongthuc/pdf"
)

// operators returns a page's or a form's streams as one, without the pictures
// that are set inline, whose bytes the library would take for operators.
func (p *painter) operators(contents pdf.Value) pdf.Value {
	var all []byte
	for i := range max(contents.Len(), 1) {
		stream := contents
		if contents.Kind() == pdf.Array {
			stream = contents.Index(i)
		}
		if stream.Kind() != pdf.Stream {
			continue
		}
		data, err := p.unpack(stream.Reader())
		if err != nil {
			panic(err)
		}
		all = append(append(all, data...), '\n')
	}
	if bytes.Contains(all, []byte("EI")) && bytes.Contains(all, []byte("BI")) {
		showsText := regexp.MustCompile(`[)>\]]\s*T[jJ]\s`)
		all = regexp.MustCompile(`(?s)\bBI\s*/[^()]*?\bID\s.*?EI\s+(Q|$)`).ReplaceAllFunc(all, func(picture []byte) []byte {
			if showsText.Match(picture) {
				return picture
			}
			return picture[bytes.LastIndex(picture, []byte("EI")):]
		})
	}
	return asStream(all)
}

// asStream wraps bytes in a PDF of one object, since the library interprets
// nothing else.
func asStream(data []byte) pdf.Value {
	const head = "%PDF-1.7\n"
	file := fmt.Appendf([]byte(head), "1 0 obj\n<</Length %d>>\nstream\n%s\nendstream\nendobj\n", len(data), data)
	file = fmt.Appendf(file, "xref\n1 1\n%010d 00000 n \ntrailer\n<</Size 2/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF", len(head), len(file))
	wrapped, err := pdf.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		panic(err)
	}
	return wrapped.Trailer().Key("Root")
}
